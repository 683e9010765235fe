//! All that the program maps: its images, other files, and kinds of memory such as `[heap]`.

use std::collections::HashMap;
use std::ops::Index;
use std::path::{Path, PathBuf};

use binary::{Anatomy, Landmarks};
use probe::{InMemory, Marks, Startup};

const ANONYMOUS: &str = "[anonymous]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(usize);

pub(crate) struct File {
    pub path: PathBuf,
    /// Only of one that is mapped as code.
    pub image: Option<Image>,
}

pub(crate) struct Image {
    pub anatomy: Anatomy,
    pub landmarks: Landmarks,
}

#[derive(Default)]
pub(crate) struct Files {
    list: Vec<File>,
    ids: HashMap<PathBuf, FileId>,
    /// The last that the first process ran.
    pub executable: Option<FileId>,
    /// The images that were mapped before that one. `None` if there is no telling.
    pub of_launchers: Option<Vec<FileId>>,
}

impl Files {
    pub(crate) fn mapped_in(run: &Startup) -> Self {
        let mut files = Self::default();
        let events = run.faults.iter().flat_map(|faults| &faults.events);
        let mapped = events.filter_map(|(.., event)| match event {
            InMemory::Mapped(area) => Some(&**area),
            _ => None,
        });
        for area in mapped
            .chain(run.processes.iter().flatten())
            .filter(|it| it.is_code)
        {
            let id = files.id(&area.name);
            let image = &mut files.list[id.0].image;
            if image.is_none() && area.name.is_absolute() {
                let read = Anatomy::read(&area.name).zip(Landmarks::read(&area.name));
                *image = read.map(|(anatomy, landmarks)| Image { anatomy, landmarks });
            }
        }
        // The kernel maps the executable first.
        let first = files.images().next().map(|(id, _)| id);
        files.executable = run.executable.as_ref().map(|path| files.id(path)).or(first);
        files.of_launchers = match (run.passed.was_launched, run.faults.is_ok()) {
            (false, _) => Some(Vec::new()),
            (true, is_ordered) => is_ordered.then(|| {
                files
                    .images()
                    .map(|(id, _)| id)
                    .take_while(|&id| Some(id) != files.executable)
                    .collect()
            }),
        };
        files
    }

    /// Whether another image may use a library's data, which no breakpoint shows.
    pub(crate) fn shares_data(&self, library: FileId) -> bool {
        let data = |id| {
            self.image(id)
                .into_iter()
                .flat_map(|it| &it.landmarks.shared_data)
        };
        let others = self
            .images()
            .filter(|&(id, _)| id != library)
            .flat_map(|(id, _)| data(id).map(move |it| (id, it)));
        // An executable defines its own copy of what it takes from a library.
        let mut wanted =
            others.filter(|&(id, (_, &is_defined))| !is_defined || Some(id) == self.executable);
        wanted.any(|(_, (name, _))| {
            self.image(library)
                .is_some_and(|it| it.landmarks.shared_data.get(name) == Some(&true))
        })
    }

    /// `name` is as the kernel gives it.
    pub(crate) fn id(&mut self, name: &Path) -> FileId {
        let name = if name.as_os_str().is_empty() {
            ANONYMOUS.as_ref()
        } else {
            name
        };
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        self.list.push(File {
            path: name.into(),
            image: None,
        });
        *self
            .ids
            .entry(name.into())
            .or_insert(FileId(self.list.len() - 1))
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = (FileId, &File)> {
        let all = self
            .list
            .iter()
            .enumerate()
            .map(|(index, file)| (FileId(index), file));
        all.filter(|(_, file)| file.image.is_some())
    }

    pub(crate) fn image(&self, id: FileId) -> Option<&Image> {
        self[id].image.as_ref()
    }

    /// The C library and the loader, which every process shares.
    pub(crate) fn is_runtime(&self, id: FileId) -> bool {
        let has_mark = |it: &Image| it.landmarks.exit.or(it.landmarks.loader_hook).is_some();
        Some(id) != self.executable && self.image(id).is_some_and(has_mark)
    }

    pub(crate) fn marks(&self) -> Option<Marks> {
        let executable = self.executable?;
        let Image { anatomy, landmarks } = self.image(executable)?;
        let mut others = self.images().filter(|&(id, _)| id != executable);
        Some(Marks {
            executable: self[executable].path.clone(),
            loader_hook: others.find_map(|(id, _)| Some(self.image(id)?.landmarks.loader_hook?.0)),
            main: landmarks
                .main
                .map(|main| main.0.wrapping_sub(anatomy.entry.0)),
        })
    }
}

impl Index<FileId> for Files {
    type Output = File;

    fn index(&self, id: FileId) -> &File {
        &self.list[id.0]
    }
}

impl File {
    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub(crate) fn short_name(&self) -> String {
        host::files::file_name(&self.path)
    }
}
