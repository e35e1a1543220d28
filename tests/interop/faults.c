// Loaded with LD_PRELOAD, this numbers and logs every call that changes something below FAULT_FOLDER, and at call
// FAULT_STEP does what FAULT_MODE says: fails `once`, fails from then `onward`, `dies` or `pauses`.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_int steps;

static bool is_mode(const char *mode) { return strcmp(getenv("FAULT_MODE"), mode) == 0; }

static bool fails(const char *call, const char *path) {
  const char *folder = getenv("FAULT_FOLDER");
  if (strncmp(path, folder, strlen(folder)) != 0) return false;
  int step = ++steps, chosen = atoi(getenv("FAULT_STEP"));
  char line[PATH_MAX + 32];
  int length = snprintf(line, sizeof line, "%s %s\n", call, path);
  int log = syscall(SYS_openat, AT_FDCWD, getenv("FAULT_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
  syscall(SYS_write, log, line, length);
  close(log);
  if (step == chosen && is_mode("dies")) raise(SIGKILL);
  if (step == chosen && is_mode("pauses")) raise(SIGSTOP);
  if (is_mode("once") ? step != chosen : !is_mode("onward") || step < chosen) return false;
  errno = chosen % 2 ? ENOSPC : EIO;
  return true;
}

static bool fails_on(const char *call, int file) {
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && fails(call, path);
}

ssize_t write(int file, const void *bytes, size_t size) {
  return fails_on("write", file) ? -1 : syscall(SYS_write, file, bytes, size);
}
ssize_t writev(int file, const struct iovec *parts, int count) {
  return fails_on("write", file) ? -1 : syscall(SYS_writev, file, parts, count);
}
ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t at) {
  return fails_on("write", file) ? -1 : syscall(SYS_pwrite64, file, bytes, size, at);
}
int ftruncate64(int file, off64_t size) { return fails_on("truncate", file) ? -1 : syscall(SYS_ftruncate, file, size); }

// A test cannot cut the power, so a sync that is logged need not be made.
int fsync(int file) { return fails_on("sync", file) ? -1 : 0; }
int fdatasync(int file) { return fsync(file); }

int rename(const char *from, const char *to) {
  return fails("rename", to) ? -1 : syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}
int unlink(const char *path) { return fails("unlink", path) ? -1 : syscall(SYS_unlinkat, AT_FDCWD, path, 0); }
int mkdir(const char *path, mode_t mode) {
  bool is_new = access(path, F_OK) != 0;
  return is_new && fails("mkdir", path) ? -1 : syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
  va_end(rest);
  return flags & O_CREAT && fails("create", path) ? -1 : syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
int open64(const char *path, int flags, ...) __attribute__((alias("open")));
