//! `layoutlab record`

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, ensure};
use binary::Binary;
use host::files;
use nix::sys::resource::{Resource, setrlimit};
use pipeline::record::{Breakpoints, Skip, callgrind};
use probe::Mode;
use profile::{Profile, Run};
use terminal::Terminal;

use crate::options::{Calls, Rate};
use crate::outputs::file::{Kind, Overwriting};

/// Run a program once, and save the order of its functions and the calls between them
///
/// The program keeps its standard streams, and its exit status becomes this command's.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  layoutlab record -o start.profile -- ./app --help
  layoutlab record -o calls.profile --calls exact -- ./app input.txt
  layoutlab record -o long.profile --blocks -- ./app large-input.txt
  layoutlab record -o plugin.profile --binary libplugin.so -- ./launch.sh")]
pub(crate) struct Args {
    /// The profile to write
    #[arg(short, long, value_name = "PROFILE")]
    output: PathBuf,
    #[command(flatten)]
    overwriting: Overwriting,
    /// Where call counts come from
    #[arg(long, value_enum, default_value = "sampled", ignore_case = true)]
    calls: Calls,
    /// Also count the blocks and edges inside functions, for BOLT or a compiler
    #[arg(long)]
    blocks: bool,
    #[command(flatten)]
    rate: Rate,
    /// Leave out functions whose symbol matches, such as code that the program copies
    #[arg(long, value_name = "GLOB")]
    skip: Vec<String>,
    /// The executable or shared library to record, if it is not PROGRAM itself
    #[arg(long, value_name = "BIN")]
    binary: Option<PathBuf>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let (program, program_args) = args
        .command
        .split_first()
        .context("name a program to run")?;
    let image = match args.binary {
        Some(image) => image,
        None if program.as_encoded_bytes().contains(&b'/') => program.into(),
        None => which::which(program)
            .ok()
            .with_context(|| format!("{} is not on the PATH", program.display()))?,
    };
    let binary = Binary::open(&image)?;
    let skip = Skip::new(&args.skip)?;
    args.overwriting
        .check(&args.output, Kind::Profile, [&image])?;

    let (status, run) = match args.calls {
        Calls::Sampled | Calls::None => {
            let mut command = Command::new(program);
            command.args(program_args);
            let mut breakpoints = Breakpoints::new([&binary], &skip);
            if args.blocks {
                breakpoints = breakpoints.with_blocks();
            }
            let rate = (args.calls == Calls::Sampled).then_some(args.rate.into());
            let (status, mut recording) =
                breakpoints.record(command, rate, Mode::Foreground, &Terminal)?;
            ensure!(
                recording.is_loaded,
                "the program ended ({status}) without loading {}; --binary must name the very file that runs, not a copy",
                image.display()
            );
            (status, recording.runs.remove(0))
        }
        Calls::Exact => {
            let (status, mut run) = count(&binary, Path::new(program), program_args, args.blocks)?;
            run.trace.retain(|&id| !skip.covers(&binary, id));
            if let Some(blocks) = &mut run.blocks {
                (blocks.blocks).retain(|it| !skip.covers(&binary, it.start.function));
                (blocks.edges).retain(|it| !skip.covers(&binary, it.from.function));
            }
            (status, run)
        }
    };
    ensure!(
        !run.trace.is_empty(),
        "the program ended ({status}) without entering a function of {}; check --binary and --skip",
        image.display()
    );
    files::write_whole(&args.output, Profile::new(&binary, &[run]).to_bytes())?;
    Ok(end_like(status))
}

fn count(
    binary: &Binary,
    program: &Path,
    args: &[OsString],
    blocks: bool,
) -> Result<(ExitStatus, Run)> {
    let session = match blocks {
        true => callgrind::session_for_blocks()?,
        false => callgrind::session()?,
    };
    let run_under_callgrind = |program: &Path| {
        let mut command = Command::new(&session.launcher[0]);
        command.args(&session.launcher[1..]).arg(program).args(args);
        probe::run(command, Mode::Foreground)
    };
    let status = run_under_callgrind(program)?;
    let is_the_program = which::which(program)
        .is_ok_and(|path| path.canonicalize().ok() == binary.path().canonicalize().ok());
    let (status, loaded) = match session.copy_if_refused(binary)?.filter(|_| is_the_program) {
        Some(copy) => (run_under_callgrind(&copy)?, copy),
        None => (status, binary.path().to_owned()),
    };
    let run = callgrind::counted_run(&session, binary, &loaded)?;
    let blocks = blocks.then(|| callgrind::counted_blocks(&session, binary, &loaded));
    Ok((status, run.with_blocks(blocks.transpose()?)))
}

/// Dies of the program's signal, if it died of one, so that a shell sees no difference.
pub(super) fn end_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // A core file of ours would replace the program's. If either call fails, the status below stands in.
        let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    ExitCode::from(
        status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .unwrap_or(1) as u8,
    )
}
