//! The [`Journal`] trait, and the writer and reader of a journal file, which has one JSON record on each line.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::Record;
use crate::record::{FORMAT, Header, PlanRecord};

/// A line longer than this means that the file is damaged. It is not read into memory.
const LONGEST_LINE: u64 = 1 << 30;

/// Takes the records of a run, in order.
pub trait Journal: Send {
    /// Takes the next record.
    fn record(&mut self, record: Record) -> io::Result<()>;

    /// Whether the journal keeps requests and replies. If not, the runner saves the time of describing them.
    fn keeps_messages(&self) -> bool {
        true
    }

    /// Makes sure that all records so far survive a crash. It is called before each request that may change the
    /// element.
    fn commit(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Journal for Vec<Record> {
    fn record(&mut self, record: Record) -> io::Result<()> {
        self.push(record);
        Ok(())
    }
}

/// A journal that keeps nothing.
impl Journal for io::Sink {
    fn record(&mut self, _: Record) -> io::Result<()> {
        Ok(())
    }

    fn keeps_messages(&self) -> bool {
        false
    }
}

/// What a [`Writer`]'s records must survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// They need not survive a crash, because the element is simulated and ends with the process.
    Buffered,
    /// They must survive a power cut.
    Synced,
}

/// Writes a journal file, and keeps the file locked. After one write has failed, all later ones fail too.
pub struct Writer {
    file: BufWriter<File>,
    durability: Durability,
    has_failed: bool,
    /// The path of an empty file that is created when a write fails, since even a full disk has room for that. It tells
    /// [`Writer::append`] to write a [`Record::Gap`].
    gap_mark: PathBuf,
    line: Vec<u8>,
}

impl Writer {
    /// Creates a journal and writes its header. It is an error if the file exists.
    pub fn create(path: &Path, header: Header, durability: Durability) -> io::Result<Self> {
        let mut writer = Self::new(path, File::create_new(path)?, durability)?;
        writer.record(Record::Run(Header { format: FORMAT, ..header }))?;
        writer.flush()?;
        if cfg!(unix) && durability == Durability::Synced {
            // The folder's entry for the file must reach the disk too. Not every file system can sync a folder.
            if let Some(folder) = path.parent() {
                let _ = File::open(folder.join(".")).and_then(|folder| folder.sync_all());
            }
        }
        Ok(writer)
    }

    /// Opens a journal to continue it. An incomplete last line is dropped: the runner never acted on that record.
    pub fn append(path: &Path, durability: Durability) -> io::Result<Self> {
        let mut writer = Self::new(path, File::options().read(true).write(true).open(path)?, durability)?;
        let (_, mut reader) = JournalReader::open(path)?;
        for record in &mut reader {
            record?;
        }
        writer.file.get_ref().set_len(reader.whole_bytes)?;
        writer.file.seek(SeekFrom::End(0))?;
        if writer.gap_mark.exists() {
            writer.record(Record::Gap {})?;
            writer.commit()?;
            std::fs::remove_file(&writer.gap_mark)?;
        }
        Ok(writer)
    }

    fn new(path: &Path, file: File, durability: Durability) -> io::Result<Self> {
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("a run is still writing it"));
        }
        let file = BufWriter::with_capacity(1 << 16, file);
        Ok(Self { file, durability, has_failed: false, gap_mark: path.with_extension("gap"), line: vec![] })
    }

    /// Makes all records so far visible to other programs.
    pub fn flush(&mut self) -> io::Result<()> {
        self.guarded(|writer| writer.file.flush())
    }

    /// Does a write, unless an earlier one failed. A failure is remembered, and creates the gap mark.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        if self.has_failed {
            return Err(io::Error::other("an earlier record could not be written"));
        }
        work(self).inspect_err(|_| {
            self.has_failed = true;
            let _ = File::create(&self.gap_mark);
        })
    }
}

impl Journal for Writer {
    fn record(&mut self, record: Record) -> io::Result<()> {
        self.guarded(|writer| {
            writer.line.clear();
            serde_json::to_writer(&mut writer.line, &record)?;
            writer.line.push(b'\n');
            writer.file.write_all(&writer.line)?;
            if writer.durability == Durability::Synced { writer.file.flush() } else { Ok(()) }
        })
    }

    fn commit(&mut self) -> io::Result<()> {
        match self.durability {
            Durability::Buffered => Ok(()),
            Durability::Synced => self.guarded(|writer| writer.file.get_ref().sync_data()),
        }
    }
}

/// Reads the records that follow a journal's header. It ignores an incomplete last line, which a running or killed
/// process can leave.
pub struct JournalReader {
    file: BufReader<File>,
    line: Vec<u8>,
    lines: u64,
    /// The length of the complete lines read so far.
    whole_bytes: u64,
    is_skimming: bool,
}

impl JournalReader {
    /// Opens a journal and reads its header.
    pub fn open(path: &Path) -> io::Result<(Header, Self)> {
        let file = BufReader::with_capacity(1 << 16, File::open(path)?);
        let mut reader = Self { file, line: vec![], lines: 0, whole_bytes: 0, is_skimming: false };
        match reader.next().transpose()? {
            Some(Record::Run(mut header)) if header.format == FORMAT => {
                if header.plans.is_empty() {
                    let name = PlanRecord::name_for(&header.input);
                    header.plans.push(PlanRecord { name, input: header.input.clone(), digest: header.digest.clone() });
                }
                Ok((header, reader))
            }
            Some(Record::Run(Header { format, .. })) => {
                Err(damaged(format!("it is in format {format}, and this release reads only format {FORMAT}")))
            }
            _ => Err(damaged("it does not begin as a journal does".into())),
        }
    }

    /// From now on, skips requests, replies and debts without parsing them. They are most of a journal.
    pub fn skim(&mut self) {
        self.is_skimming = true;
    }

    fn read(&mut self) -> io::Result<Option<Record>> {
        const DETAILS: [&[u8]; 4] = [b"{\"send\"", b"{\"reply\"", b"{\"owed\"", b"{\"settled\""];
        loop {
            self.line.clear();
            self.lines += 1;
            let length = self.file.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line)? as u64;
            if length < LONGEST_LINE && !self.line.ends_with(b"\n") {
                return Ok(None);
            }
            self.whole_bytes += length;
            if !self.is_skimming || !DETAILS.iter().any(|kind| self.line.starts_with(kind)) {
                break;
            }
        }
        let record = std::str::from_utf8(&self.line).ok().and_then(|line| serde_json::from_str(line).ok());
        record.map(Some).ok_or_else(|| damaged(format!("line {} is not a record of a journal", self.lines)))
    }
}

impl Iterator for JournalReader {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<io::Result<Record>> {
        self.read().transpose()
    }
}

fn damaged(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}
