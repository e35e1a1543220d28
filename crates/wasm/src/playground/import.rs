//! A dropped file becomes a new table.

use lakeglass_core::catalog::Name;
use lakeglass_core::scan::LooseFile;
use lakeglass_core::write::{Note, Writer};
use lakeglass_core::{Result, location};
use lakeglass_import::{Options, Progress, Reader};
use lakeglass_protocol::playground::Outcome;

use crate::opening::{FOLDER, OpenLake};

impl OpenLake {
    pub(super) async fn import(&self, path: &str, file_name: String) -> Result<Outcome> {
        let (url, (_, transport)) = (location::join(FOLDER, path), self.metered());
        let mut writer = self.writer(&self.catalog.to_whole().await?, transport.clone()).await?;
        let name = unused_name(&writer, &file_name);
        let note = Note { message: Some(format!("Import {file_name}")), ..Note::default() };
        let file = LooseFile::new(&transport, &url, transport.size_of(&url).await?, file_name)?;
        let mut reader = Reader::open(vec![file], Options::default(), Progress::default()).await?;
        let (rows, version) = loop {
            let fill = async |writer: &mut Writer| {
                let table = writer.create_table(&name, reader.columns().to_vec()).await?;
                lakeglass_sql::import(writer, table, &reader, 1).await.map_err(|failure| failure.error)
            };
            match writer.transact(&note, fill).await {
                Ok(done) => break done,
                Err(error) => reader = reader.reconsider().await?.ok_or(error)?,
            }
        };
        Ok(Outcome { commits: Vec::from_iter(version), rows, table: Some(name.to_string()), notes: reader.notes() })
    }
}

/// `Trips 2024.csv.gz` gives `trips_2024`, or if that is taken, `trips_2024_2`.
fn unused_name(writer: &Writer, file_name: &str) -> Name {
    let stem = file_name.split('.').next().unwrap_or_default().to_lowercase();
    let words: Vec<_> = stem.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = match words.join("_") {
        stem if stem.starts_with(char::is_alphabetic) => stem,
        stem => format!("table_{stem}").trim_end_matches('_').to_owned(),
    };
    let (mut name, mut count) = (Name { schema: "main".into(), name: stem.clone() }, 1);
    while writer.find(&name).is_ok() {
        count += 1;
        name.name = format!("{stem}_{count}");
    }
    name
}
