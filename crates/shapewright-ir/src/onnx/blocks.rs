//! Writes a large file the way that the kernel takes it fastest: into space that has been reserved,
//! in whole, aligned blocks. A weight is not aligned in its file, so a copy by the kernel is slower.

use std::fs::File;
use std::io::{self, Write};

const BLOCK: usize = 1 << 20;

pub(super) struct Blocks<'a> {
    file: &'a File,
    block: Vec<u8>,
}

impl<'a> Blocks<'a> {
    /// For an empty file that will get `len` bytes. It must be flushed at the end.
    pub fn new(file: &'a File, len: usize) -> Self {
        // Reserving is advice. If the disk is full, the writes will say so.
        #[cfg(target_os = "linux")]
        if len > BLOCK {
            let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, len as u64);
        }
        Self { file, block: Vec::with_capacity(len.min(BLOCK)) }
    }
}

impl Write for Blocks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.block.len() == BLOCK {
            self.flush()?;
        }
        let taken = bytes.len().min(BLOCK - self.block.len());
        self.block.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.block)?;
        self.block.clear();
        Ok(())
    }
}
