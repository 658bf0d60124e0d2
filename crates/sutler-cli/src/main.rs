//! The `sutler` command: it parses arguments and prints, and leaves the work to the libraries.

mod build;
mod cat;
mod completions;
mod crossfire;
mod edit;
mod extract;
mod failure;
mod images;
mod inspect;
mod keygen;
mod load;
mod ls;
mod meta;
mod models;
mod output;
mod pack;
mod preview;
mod profile;
mod progress;
mod project;
mod publish;
mod replay;
mod serve;
mod sources;
mod update;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use failure::Failure;

/// Loads, inspects, checks, cooks, packs, signs and publishes a game's assets.
#[derive(Parser)]
#[command(name = "sutler", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object a line; a summary is the last
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Load(load::Load),
    Inspect(inspect::Inspect),
    Ls(ls::Ls),
    Cat(cat::Cat),
    Extract(extract::Extract),
    Pack(pack::Pack),
    Put(edit::Put),
    Rm(edit::Rm),
    Compact(edit::Compact),
    Meta(meta::Meta),
    Verify(verify::Verify),
    Keygen(keygen::Keygen),
    Init(project::Init),
    Check(project::Check),
    Constants(project::Constants),
    Build(build::Build),
    Publish(publish::Publish),
    Promote(publish::Promote),
    Releases(publish::Releases),
    Collect(publish::Collect),
    Update(update::Update),
    Rollback(update::Rollback),
    Replay(replay::Replay),
    Serve(serve::Serve),
    Completions(completions::Completions),
}

fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    output::show_warnings();
    // Once handled, passing a limit on file size is an error to clean up after, and not a kill.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let outcome = match command {
        // Refused, so that it can be given a meaning later.
        Command::Cat(_) | Command::Constants(_) | Command::Completions(_) if json => {
            Err(Failure::Usage("this command prints a file, and has no --json".into()))
        }
        Command::Completions(completions) => completions.run(Arguments::command()),
        Command::Load(load) => load.run(json),
        Command::Inspect(inspect) => inspect.run(json),
        Command::Ls(ls) => ls.run(json),
        Command::Cat(cat) => cat.run(),
        Command::Extract(extract) => extract.run(json),
        Command::Pack(pack) => pack.run(json),
        Command::Put(put) => put.run(),
        Command::Rm(rm) => rm.run(),
        Command::Compact(compact) => compact.run(json),
        Command::Meta(meta) => meta.run(json),
        Command::Verify(verify) => verify.run(json),
        Command::Keygen(keygen) => keygen.run(json),
        Command::Init(init) => init.run(json),
        Command::Check(check) => check.run(json),
        Command::Constants(constants) => constants.run(),
        Command::Build(build) => build.run(json),
        Command::Publish(publish) => publish.run(json),
        Command::Promote(promote) => promote.run(json),
        Command::Releases(releases) => releases.run(json),
        Command::Collect(collect) => collect.run(json),
        Command::Update(update) => update.run(json),
        Command::Rollback(rollback) => rollback.run(json),
        Command::Replay(replay) => replay.run(json),
        Command::Serve(serve) => serve.run(json),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
