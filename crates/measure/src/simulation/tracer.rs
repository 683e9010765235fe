//! Builds `tracer.c`, our valgrind tool, and runs a workload under it.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};
use host::{Steps, files, tools};
use nix::fcntl::{FcntlArg, fcntl};
use nix::sys::stat::Mode;
use pipeline::valgrind::Session;
use programs::Workload;

const SOURCE: &str = include_str!("tracer.c");
const NAME: &str = "tracer";
/// Valgrind adds this to a tool's name.
const PLATFORM: &str = "amd64-linux";
/// A tool is a static program without a C library, at an address that no client uses.
const FLAGS: &str = "-O2 -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-pie \
    -DVGA_amd64=1 -DVGO_linux=1 -DVGP_amd64_linux=1 -DVGPV_amd64_linux_vanilla=1 \
    -static -no-pie -nodefaultlibs -nostartfiles -u _start -Wl,--build-id=none";
/// Valgrind looks for a tool in its own folder, which is less deep than this.
const LEVELS_TO_ROOT: usize = 32;

/// Translating a large program takes longer than running it. These change no count.
pub(super) const QUICK_TRANSLATION: [&str; 2] = ["--vex-iropt-level=0", "--vex-guest-chase=no"];

const PACKET_BYTES: usize = 4096;
const PIPE_BYTES: usize = 1 << 20;

pub(super) struct Tracer {
    /// Without the platform.
    path: PathBuf,
}

impl Tracer {
    /// Compiles it against the installed valgrind.
    pub(super) fn build(valgrind_version: &str, steps: &Steps) -> Result<Self> {
        let ask = |options: &[&str]| {
            tools::printed_by("pkg-config", &[options, &["valgrind"]].concat()).context(
                "pkg-config does not know valgrind's libraries; install pkg-config and, where it \
                 is a package of its own, valgrind's development files",
            )
        };
        let (libraries, address) = (
            ask(&["--cflags", "--libs"])?,
            ask(&["--variable=valt_load_address"])?,
        );
        let folder = steps.folder("tracer", ());
        steps.once(
            &folder,
            (SOURCE, FLAGS, &libraries, valgrind_version),
            || {
                files::write_whole(&folder.join("tracer.c"), SOURCE)?;
                let mut compile = Command::new("cc");
                (compile.current_dir(&folder))
                    .args(["tracer.c", "-o", &format!("{NAME}-{PLATFORM}")])
                    .args(FLAGS.split_whitespace())
                    .arg(format!("-Wl,-Ttext-segment={}", address.trim()))
                    .args(shell_words::split(&libraries)?);
                tools::run(
                    compile,
                    "compiling the tracer with cc",
                    tools::GENEROUS_TIMEOUT,
                )
            },
        )?;
        let path = folder.join(NAME);
        Ok(Self { path })
    }

    /// Runs the workload on the first of `images`. Meanwhile `take` gets each packet's process id
    /// and words, so an execution of any length needs no disk.
    pub(super) fn run(
        &self,
        workload: &Workload,
        images: &[PathBuf],
        take: impl FnMut(u32, &[u32]) + Send,
    ) -> Result<()> {
        let folder = host::scratch::ScratchFolder::new()?;
        let path = folder.path().join("pipe");
        nix::unistd::mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR)?;
        // Open for writing too, so that it does not end between two of the tracer's writes.
        let pipe = File::options().read(true).write(true).open(&path)?;
        // Only for speed.
        let _ = fcntl(&pipe, FcntlArg::F_SETPIPE_SZ(PIPE_BYTES as i32));

        let mut session = Session::new(&QUICK_TRANSLATION, None)?;
        let tool = format!("--tool={}", "../".repeat(LEVELS_TO_ROOT));
        let options = [(tool.as_str(), self.path.as_path()), ("--pipe=", &path)];
        let images_options = images.iter().map(|image| ("--image=", image.as_path()));
        let option =
            |(name, path): (&str, &Path)| [name.as_ref(), path.as_os_str()].into_iter().collect();
        (session.launcher).extend(options.into_iter().chain(images_options).map(option));

        thread::scope(|scope| {
            let reader = scope.spawn(|| read_packets(&pipe, take));
            let ran = session.run_workload(workload, &images[0]);
            (&pipe).write_all(&[0; PACKET_BYTES])?;
            reader.join().expect("reading packets does not panic")?;
            ran
        })
    }
}

/// Until one from process 0, which is ours.
fn read_packets(pipe: &File, mut take: impl FnMut(u32, &[u32])) -> Result<()> {
    let mut pipe = BufReader::with_capacity(PIPE_BYTES, pipe);
    let mut bytes = [[0; 4]; PACKET_BYTES / 4];
    loop {
        pipe.read_exact(bytes.as_flattened_mut())?;
        let [process, used, words @ ..] = bytes.map(u32::from_ne_bytes);
        if process == 0 {
            return Ok(());
        }
        take(process, &words[..words.len().min(used as usize)]);
    }
}
