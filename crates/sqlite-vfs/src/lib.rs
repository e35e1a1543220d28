//! Lets SQLite read a database from anything that can give its bytes. It knows nothing of lakes or of fetching.

use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use rsqlite_vfs::{
    AccessMode, LockLevel, OpenAccess, OpenOptions, OpenRequest, OpenedFile, OsCallback, SQLiteIoMethods, SQLiteVfs,
    SyncOptions, VfsError, VfsErrorCode, VfsFile, VfsResult, VfsStore,
};
use rusqlite::{Connection, OpenFlags};

const NAME: &str = "lakeglass";

/// A database that never changes.
pub trait File: Send + Sync {
    fn size(&self) -> u64;

    /// Fills `buffer` from within the file. If it cannot, the statement fails, and may be run again later.
    fn read(&self, buffer: &mut [u8], offset: u64) -> bool;
}

/// Carries a file through SQLite, from [`open`] to the VFS.
static OPENING: Mutex<Option<Arc<dyn File>>> = Mutex::new(None);

/// A connection that only reads. Opening it reads the file's first 100 bytes.
pub fn open(file: Arc<dyn File>) -> rusqlite::Result<Connection> {
    static REGISTRATION: Once = Once::new();
    static TURN: Mutex<()> = Mutex::new(());
    // SAFETY: `Once` serializes the one registration of this name, which is never undone. The callbacks and their
    // layout are the library's own, and what they share is `Send` and `Sync`. If it fails, so does the opening.
    #[expect(unsafe_code)]
    REGISTRATION.call_once(|| drop(unsafe { rsqlite_vfs::register_vfs::<Vfs, Vfs>(NAME, (), false) }));
    let _turn = lock(&TURN);
    *lock(&OPENING) = Some(file);
    Connection::open_with_flags_and_vfs("database", OpenFlags::SQLITE_OPEN_READ_ONLY, NAME)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn refusal(code: VfsErrorCode) -> VfsError {
    VfsError::new(code, "".into())
}

struct Handle(Arc<dyn File>);

impl VfsFile for Handle {
    fn read(&mut self, buffer: &mut [u8], offset: u64) -> VfsResult<usize> {
        let length = self.0.size().saturating_sub(offset).min(buffer.len() as u64) as usize;
        let is_read = length == 0 || self.0.read(&mut buffer[..length], offset);
        if is_read { Ok(length) } else { Err(refusal(VfsErrorCode::IoRead)) }
    }

    fn size(&self) -> VfsResult<u64> {
        Ok(self.0.size())
    }

    fn write(&mut self, _: &[u8], _: u64) -> VfsResult<()> {
        Err(refusal(VfsErrorCode::ReadOnly))
    }

    fn truncate(&mut self, _: u64) -> VfsResult<()> {
        Err(refusal(VfsErrorCode::ReadOnly))
    }

    fn sync(&mut self, _: SyncOptions) -> VfsResult<()> {
        Ok(())
    }

    fn lock(&mut self, _: LockLevel) -> VfsResult<()> {
        Ok(())
    }

    fn unlock(&mut self, _: LockLevel) -> VfsResult<()> {
        Ok(())
    }

    fn check_reserved_lock(&self) -> VfsResult<bool> {
        Ok(false)
    }
}

/// There are no journals, logs or temporary files.
struct Vfs;

impl VfsStore for Vfs {
    type File = Handle;
    type AppData = ();

    fn open_file((): &(), request: OpenRequest<'_>) -> VfsResult<OpenedFile<Handle>> {
        let is_main = request.options.raw_flags() & rsqlite_vfs::ffi::SQLITE_OPEN_MAIN_DB != 0;
        let file = lock(&OPENING).take_if(|_| is_main).ok_or_else(|| refusal(VfsErrorCode::CantOpen))?;
        Ok(OpenedFile { file: Handle(file), access: OpenAccess::ReadOnly })
    }

    fn close_file((): &(), _: Option<&str>, _: Handle, _: OpenOptions) -> VfsResult<()> {
        Ok(())
    }

    fn access((): &(), _: &str, _: AccessMode) -> VfsResult<bool> {
        Ok(false)
    }

    fn full_pathname((): &(), name: &str) -> VfsResult<String> {
        Ok(name.into())
    }

    fn delete_file((): &(), _: &str, _: bool) -> VfsResult<()> {
        Err(refusal(VfsErrorCode::ReadOnly))
    }
}

impl SQLiteIoMethods for Vfs {
    type Store = Self;
}

impl SQLiteVfs<Self> for Vfs {
    type Os = Self;

    fn os((): &()) -> &Self {
        &Self
    }
}

/// A file that nobody locks is never waited for.
impl OsCallback for Vfs {
    fn sleep(&self, _: Duration) {}

    fn random(&self, _: &mut [u8]) -> usize {
        0
    }

    fn epoch_timestamp_in_ms(&self) -> VfsResult<i64> {
        Err(refusal(VfsErrorCode::Error))
    }
}
