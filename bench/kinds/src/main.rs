//! Sounds, fonts and data through `Assets`, each beside its best peer or its floor.
//!
//! Every measurement is a process with one thread, which reads its files and keeps what it loads.

mod audio;
mod data;
mod files;
mod fonts;
mod setup;
mod two_d;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use harness::report::Targets;

use crate::files::Files;
use crate::setup::Setup;

#[derive(Parser)]
enum Command {
    /// Runs these suites, or else all
    Compare {
        suites: Vec<Suite>,
        #[command(flatten)]
        setup: Setup,
    },
    #[command(hide = true)]
    Measure { suite: Suite, work: String, contestant: String, folder: PathBuf },
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Ogg Vorbis, beside stb_vorbis and libvorbis
    Vorbis,
    /// WAV, FLAC and MP3, beside a plain read, libFLAC and mpg123
    Audio,
    /// Beside FreeType, stb_truetype and HarfBuzz
    Fonts,
    /// JSON, TOML, RON, XML, text and shaders, beside their parsers alone and assets_manager
    Data,
    /// The Aseprite and LDtk files of `--samples`, beside asefile and serde_json
    #[value(name = "2d")]
    TwoD,
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Compare { suites, setup } => {
            let mut targets = Targets::default();
            for suite in if suites.is_empty() { Suite::value_variants() } else { &suites } {
                match suite {
                    Suite::Vorbis => audio::compare_vorbis(&setup, &mut targets),
                    Suite::Audio => audio::compare_others(&setup, &mut targets),
                    Suite::Fonts => fonts::compare(&setup, &mut targets),
                    Suite::Data => data::compare(&setup, &mut targets),
                    Suite::TwoD => two_d::compare(&setup, &mut targets),
                }
            }
            if targets.print() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
        Command::Measure { suite, work, contestant, folder } => {
            let measure = match suite {
                Suite::Vorbis | Suite::Audio => audio::measure,
                Suite::Fonts => fonts::measure,
                Suite::Data => data::measure,
                Suite::TwoD => two_d::measure,
            };
            println!("{}", serde_json::json!(measure(&work, &contestant, &Files::of(folder))));
            ExitCode::SUCCESS
        }
    }
}
