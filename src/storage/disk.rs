//! The data folder, behind a trait so that tests can make it fail.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

/// A change of names is safe from a power cut only after [`Disk::sync_names`].
pub trait Disk: Send + Sync {
    /// For messages.
    fn path(&self, name: &str) -> PathBuf;
    fn open(&self, name: &str, to_write: bool) -> io::Result<Option<Arc<dyn File>>>;
    /// Replaces a file of that name.
    fn create(&self, name: &str) -> io::Result<Arc<dyn File>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// Succeeds if there is no such file.
    fn remove(&self, name: &str) -> io::Result<()>;
    fn sync_names(&self) -> io::Result<()>;
    /// Keeps every other server out, or with `shared` only those that write. Fails with
    /// `WouldBlock` if one is there.
    fn lock(&self, shared: bool) -> io::Result<()>;
}

/// A change is safe from a power cut only after [`File::sync`].
pub trait File: Send + Sync {
    fn size(&self) -> io::Result<u64>;
    fn modified(&self) -> io::Result<SystemTime>;
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
    /// May have written a part when it fails.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    fn truncate(&self, size: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
}

pub struct Folder {
    path: PathBuf,
    handle: fs::File,
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { handle: fs::File::open(path.join("."))?, path: path.to_owned() })
    }
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

impl Disk for Folder {
    fn path(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    fn open(&self, name: &str, to_write: bool) -> io::Result<Option<Arc<dyn File>>> {
        let file = fs::File::options().read(true).write(to_write).open(self.path(name));
        Ok(unless_missing(file)?.map(|file| Arc::new(file) as _))
    }

    fn create(&self, name: &str) -> io::Result<Arc<dyn File>> {
        self.remove(name)?;
        let mut options = fs::File::options();
        options.read(true).write(true).create_new(true).mode(0o640);
        Ok(Arc::new(options.open(self.path(name))?))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.path(from), self.path(to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        unless_missing(fs::remove_file(self.path(name))).map(drop)
    }

    fn sync_names(&self) -> io::Result<()> {
        self.handle.sync_all()
    }

    fn lock(&self, shared: bool) -> io::Result<()> {
        Ok(if shared { self.handle.try_lock_shared() } else { self.handle.try_lock() }?)
    }
}

impl File for fs::File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn modified(&self) -> io::Result<SystemTime> {
        self.metadata()?.modified()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        FileExt::read_at(self, buffer, offset)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.write_all_at(bytes, offset)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }
}

/// Ends long work on other threads when the server stops.
#[derive(Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn check(&self) -> io::Result<()> {
        if self.is_set() { Err(io::Error::other("the server is stopping")) } else { Ok(()) }
    }
}

/// Reads or writes a file from front to back.
pub struct Cursor<'a> {
    file: &'a dyn File,
    cancel: &'a Cancel,
    pub offset: u64,
    unsynced: usize,
}

impl<'a> Cursor<'a> {
    /// Syncing as it goes keeps one large file from holding up the log's own syncs.
    const SYNC_EVERY: usize = 32 << 20;

    pub fn new(file: &'a dyn File, offset: u64, cancel: &'a Cancel) -> Self {
        Self { file, cancel, offset, unsynced: 0 }
    }
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.cancel.check()?;
        let len = self.file.read_at(buffer, self.offset)?;
        self.offset += len as u64;
        Ok(len)
    }
}

impl Write for Cursor<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.cancel.check()?;
        self.file.write_at(bytes, self.offset)?;
        self.offset += bytes.len() as u64;
        self.unsynced += bytes.len();
        if self.unsynced >= Self::SYNC_EVERY {
            self.unsynced = 0;
            self.file.sync()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
