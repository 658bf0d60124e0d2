//! Streams of a file's bytes, or of music's samples as bytes.

use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use sutler::vfs::parallel::lock;
use sutler::{Looping, Music, MusicStream, vfs};

use crate::abi::numbers::*;
use crate::arguments::{Count, Out, OutArray, Text};
use crate::entry::AssetEntry;
use crate::error::{CallError, Result, call};
use crate::handle::{Handle, handle_target};
use crate::manager::ManagerHandle;

pub(crate) enum Stream {
    File(vfs::Stream),
    /// With room for one read's samples, as C's buffer need not be aligned for them.
    Music(Box<MusicStream>, Vec<i16>),
}

type StreamHandle = Handle<Arc<Mutex<Stream>>>;
handle_target!(Arc<Mutex<Stream>>, Stream);

fn frame_bytes(music: &MusicStream) -> u64 {
    u64::from(music.channels()) * size_of::<i16>() as u64
}

fn whole_frames(music: &MusicStream, bytes: u64) -> Result<u64> {
    let frame = frame_bytes(music);
    let cut = || CallError::argument(format!("{bytes} bytes are not whole frames of {frame}"));
    bytes.is_multiple_of(frame).then_some(bytes / frame).ok_or_else(cut)
}

impl Stream {
    /// Reads some bytes: none only at the end.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        match self {
            Self::File(file) => loop {
                match file.read(buffer) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    other => return Ok(other?),
                }
            },
            Self::Music(music, samples) => {
                const MAX_FRAMES: u64 = 4096;
                let channels = usize::from(music.channels());
                let frames = whole_frames(music, buffer.len() as u64)?.min(MAX_FRAMES);
                samples.resize(frames as usize * channels, 0);
                let count = music.read(samples)? * channels;
                for (bytes, sample) in buffer.as_chunks_mut().0.iter_mut().zip(&samples[..count]) {
                    *bytes = sample.to_ne_bytes();
                }
                Ok(count * size_of::<i16>())
            }
        }
    }

    fn seek(&mut self, offset: i64, from: u32) -> Result<u64> {
        let (here, end) = match self {
            Self::File(file) => (file.stream_position()?, file.size()),
            Self::Music(music, _) => {
                (music.position() * frame_bytes(music), music.frames() * frame_bytes(music))
            }
        };
        let origin = match from {
            FROM_START => 0,
            FROM_HERE => here,
            FROM_END => end,
            other => return Err(CallError::unknown("from", other)),
        };
        let outside = || CallError::argument(format!("that is outside the stream's {end} bytes"));
        let target =
            origin.checked_add_signed(offset).filter(|&to| to <= end).ok_or_else(outside)?;
        match self {
            Self::File(file) => _ = file.seek(SeekFrom::Start(target))?,
            Self::Music(music, _) => music.seek(whole_frames(music, target)?)?,
        }
        Ok(target)
    }

    fn into_handle(self) -> Result<StreamHandle> {
        Handle::new(Arc::new(Mutex::new(self)))
    }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_open_file(
    manager: ManagerHandle,
    path: Text,
    stream: Out<StreamHandle>,
) -> i32 {
    call(|| {
        let stream = stream.required("stream")?;
        let file = manager.get()?.tree.file(path.required("path")?)?;
        stream.set(Stream::File(file.open()?).into_handle()?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_open_music(
    asset: Handle<AssetEntry>,
    looping: u32,
    stream: Out<StreamHandle>,
) -> i32 {
    call(|| {
        let stream = stream.required("stream")?;
        let mut music = asset.share::<Music>()?.stream()?;
        music.set_looping(match looping {
            LOOP_OFF => Looping::Off,
            LOOP_WHOLE => Looping::Whole,
            LOOP_POINTS => Looping::Points,
            other => return Err(CallError::unknown("looping", other)),
        })?;
        stream.set(Stream::Music(Box::new(music), Vec::new()).into_handle()?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_stream_read(
    stream: StreamHandle,
    mut buffer: OutArray<u8>,
    capacity: Count<u8>,
    count: Out<usize>,
) -> i32 {
    call(|| {
        let (count, stream) = (count.required("count")?, stream.get()?);
        let (mut stream, buffer) = (lock(&stream), buffer.cleared(capacity, "buffer")?);
        let mut filled = 0;
        while filled < buffer.len() {
            match stream.read(&mut buffer[filled..])? {
                0 => break,
                more => filled += more,
            }
            count.set(filled);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_stream_seek(
    stream: StreamHandle,
    offset: i64,
    from: u32,
    position: Out<u64>,
) -> i32 {
    call(|| {
        let stream = stream.get()?;
        position.set(lock(&stream).seek(offset, from)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_stream_close(stream: StreamHandle) -> i32 {
    call(|| stream.take().map(drop))
}
