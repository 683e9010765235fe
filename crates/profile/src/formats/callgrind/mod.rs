//! Exact calls, instruction counts and the order of first entry, from callgrind's files.
//!
//! [`dump`] parses a file. Here its symbols become functions: by address if the file has addresses
//! and they agree with its names, and otherwise by name.

mod dump;
mod executions;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use binary::{Binary, FuncId};

use self::dump::{Dump, Home, Site, Symbol};
pub use self::executions::Executions;
use super::demangled::Demangled;
use super::names::Tally;
use super::{ImportFormat, Lines, Names};
use crate::run::distinct;
use crate::{Error, Evidence, Run};

/// Sums the files that callgrind wrote for the processes of one run.
///
/// `object` is the path from which valgrind loaded `binary`, or a copy with the same addresses.
/// Empty files, which killed processes leave, are passed over.
pub fn import_callgrind(paths: &[PathBuf], binary: &Binary, object: &Path) -> Result<Run, Error> {
    let dumps = read_all(paths, binary, object, None)?;
    Ok(combine(&dumps, &mut Names::new(binary)))
}

/// As [`import_callgrind`], for each instruction and jump. Callgrind must have run with
/// `--dump-instr=yes --collect-jumps=yes --skip-plt=no`.
pub fn import_executions(
    paths: &[PathBuf],
    binary: &Binary,
    object: &Path,
) -> Result<Executions, Error> {
    let mut sum = Executions::default();
    let dumps = read_all(paths, binary, object, Some(Executions::default()))?;
    for executions in dumps.into_iter().filter_map(|dump| dump.executions) {
        sum.add(&executions);
    }
    Ok(sum)
}

fn read_all(
    paths: &[PathBuf],
    binary: &Binary,
    object: &Path,
    executions: Option<Executions>,
) -> Result<Vec<Dump>, Error> {
    let real_path = object.canonicalize().unwrap_or_else(|_| object.into());
    let spellings = [object.to_string_lossy(), real_path.to_string_lossy()];
    let is_the_object = |path: &str| {
        spellings
            .iter()
            .any(|it| Path::new(&**it) == Path::new(path))
    };
    let mut dumps = Vec::new();
    for path in paths {
        match Lines::open(path, ImportFormat::Callgrind) {
            Err(Error::Empty { .. }) => {}
            lines => dumps.push(dump::read(
                &mut lines?,
                binary,
                &is_the_object,
                executions.clone(),
            )?),
        }
    }
    dumps.retain(|dump| dump.has_object);
    if dumps.is_empty() {
        return Err(Error::ObjectNotRun {
            object: object.into(),
        });
    }
    dumps.sort_by_key(|dump| (dump.process, dump.part));
    Ok(dumps)
}

/// A user's file may come from another folder or machine, so its object is known by file name.
pub(super) fn read(mut lines: Lines, names: &mut Names) -> Result<Run, Error> {
    let binary = names.binary;
    let real_path = binary.path().canonicalize().unwrap_or_default();
    let file_names = [binary.path().file_name(), real_path.file_name()];
    let is_the_binary = |path: &str| file_names.contains(&Path::new(path).file_name());
    let mut dump = dump::read(&mut lines, binary, &is_the_binary, None)?;
    if !dump.has_object && lines.path().is_file() {
        // The binary may be a renamed copy of the program.
        let program = PathBuf::from(&dump.program);
        let mut lines = Lines::open(lines.path(), ImportFormat::Callgrind)?;
        let is_the_program = |path: &str| Path::new(path).file_name() == program.file_name();
        dump = dump::read(&mut lines, binary, &is_the_program, None)?;
    }
    Ok(if dump.has_object {
        combine(&[dump], names)
    } else {
        Run::default()
    })
}

fn combine(dumps: &[Dump], names: &mut Names) -> Run {
    let mut tally = Tally::new(names.binary);
    let demangled = Demangled::new(names.binary);
    let mut trace = Vec::new();
    for dump in dumps {
        let mut places = Places::new(dump, names, &demangled);
        if !places.by_address {
            places.narrow_by_callers(&mut tally);
        }
        places.count(&mut tally, names);
        trace.extend(places.first_entries());
    }
    Run {
        blocks: None,
        weight: 1.0,
        trace: distinct(trace),
        counts: Some(tally.finish(Evidence::Exact)),
    }
}

/// Where the symbols of one dump are in the binary.
struct Places<'a> {
    dump: &'a Dump,
    binary: &'a Binary,
    /// For each symbol, the functions that its name may stand for, by rising id.
    named: Vec<Vec<FuncId>>,
    by_address: bool,
}

impl<'a> Places<'a> {
    fn new<'b: 'a>(dump: &'a Dump, names: &Names<'b>, demangled: &Demangled) -> Self {
        let named: Vec<_> = dump
            .symbols
            .iter()
            .map(|symbol| functions_named(symbol, names, demangled))
            .collect();
        let mut agrees = HashMap::new();
        for &(symbol, function, _) in &dump.costs {
            if dump.symbols[symbol].home == Home::TheObject && !named[symbol].is_empty() {
                let is_there = function.is_some_and(|id| named[symbol].binary_search(&id).is_ok());
                *agrees.entry(symbol).or_default() |= is_there;
            }
        }
        // A file of another build disagrees widely. A stray name or two must not cost the addresses.
        let by_address =
            agrees.values().filter(|&agrees: &&bool| !agrees).count() * 100 < agrees.len();
        Self {
            dump,
            binary: names.binary,
            named,
            by_address,
        }
    }

    /// Of the functions that share a name, keeps those that its callers refer to.
    fn narrow_by_callers(&mut self, tally: &mut Tally) {
        let mut callers = vec![Vec::new(); self.named.len()];
        for (caller, callee, _) in &self.dump.calls {
            callers[callee.symbol].push(caller.symbol);
        }
        let mut shared: Vec<_> = (0..self.named.len())
            .filter(|&symbol| self.named[symbol].len() > 1)
            .collect();
        shared.sort_by_key(|&symbol| self.dump.symbols[symbol].number);
        for symbol in shared {
            let reached = distinct(&callers[symbol]).into_iter().map(|&caller| {
                let pairs = tally.linked(&self.named[caller], &self.named[symbol]);
                // A caller that refers to none called through a pointer, which may lead to any.
                (!pairs.is_empty()).then_some(pairs)
            });
            if let Some(pairs) = reached
                .collect::<Option<Vec<_>>>()
                .filter(|pairs| !pairs.is_empty())
            {
                self.named[symbol] =
                    distinct(pairs.into_iter().flatten().map(|(_, callee)| callee));
                self.named[symbol].sort();
            }
        }
    }

    fn uses_address(&self, symbol: usize) -> bool {
        self.by_address && self.dump.symbols[symbol].home == Home::TheObject
    }

    fn functions<'b>(&'b self, symbol: usize, at_address: &'b Option<FuncId>) -> &'b [FuncId] {
        if self.uses_address(symbol) {
            at_address.as_slice()
        } else {
            &self.named[symbol]
        }
    }

    /// The function that holds a site's address, and the offset in it.
    fn locate(&self, site: Site) -> (Option<FuncId>, Option<u32>) {
        let address = site.address.filter(|_| self.uses_address(site.symbol));
        let found = address.and_then(|address| {
            let id = self.binary.function_at(address)?;
            Some((
                id,
                u32::try_from(address - self.binary.function(id).start()).ok()?,
            ))
        });
        found.unzip()
    }

    fn count(&self, tally: &mut Tally, names: &mut Names) {
        for (symbol, at_address, count) in &self.dump.costs {
            let functions = self.functions(*symbol, at_address);
            let Symbol { name, home, .. } = &self.dump.symbols[*symbol];
            if functions.is_empty() && *home == Home::TheObject && !is_placeholder(name) {
                names.note_unknown(name);
            }
            tally.add_instructions(functions, *count);
            names.weigh(*count);
        }
        for &(from, to, count) in &self.dump.calls {
            let ((caller, offset), (callee, entry_offset)) = (self.locate(from), self.locate(to));
            // Callgrind also takes a jump back from a `.cold` part for a call.
            if entry_offset.unwrap_or(0) == 0 {
                tally.add_calls(
                    self.functions(from.symbol, &caller),
                    self.functions(to.symbol, &callee),
                    offset,
                    count,
                );
            }
        }
    }

    /// Functions by the number of their symbol. Equally named statics can share a symbol, and then
    /// each is put as early as its callers allow.
    fn first_entries(&self) -> Vec<FuncId> {
        let mut first_caller = HashMap::new();
        for &(from, to, _) in &self.dump.calls {
            if let (Some(callee), Some(number)) =
                (self.locate(to).0, self.dump.symbols[from.symbol].number)
            {
                let first = first_caller.entry(callee).or_insert(number);
                *first = number.min(*first);
            }
        }
        let mut first_of_symbol = HashMap::new();
        let mut entries = Vec::new();
        for (symbol, at_address, _) in &self.dump.costs {
            let Some(number) = self.dump.symbols[*symbol].number else {
                continue;
            };
            for &id in self.functions(*symbol, at_address) {
                let caller = first_caller.get(&id).copied();
                entries.push((number, caller.is_none(), caller, id));
            }
        }
        entries.sort();
        for (number, _, caller, id) in &mut entries {
            if first_of_symbol.entry(*number).or_insert(*id) != id {
                *number = caller.unwrap_or(0).max(*number);
            }
        }
        entries.sort();
        entries.into_iter().map(|(.., id)| id).collect()
    }
}

fn functions_named(symbol: &Symbol, names: &Names, demangled: &Demangled) -> Vec<FuncId> {
    let binary = names.binary;
    // `f'2` is a recursive call of `f`, and `f'g` is `f` when called by `g`.
    let whole = symbol.name.as_str();
    let without_depth = whole
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix('\'')
        .unwrap_or(whole);
    let spellings = distinct([
        whole,
        without_depth,
        whole.split(['\'', '@']).next().unwrap_or(whole),
    ]);
    let exact = spellings
        .iter()
        .map(|name| binary.named(name))
        .find(|found| !found.is_empty());
    match (symbol.home, exact) {
        (Home::TheObject, Some(found)) => found.to_vec(),
        (Home::TheObject, None) if !is_placeholder(whole) => {
            let look_up = |name: &&str| match demangled.look_up(name) {
                [] => names.resolver.symbol(name),
                found => found.to_vec(),
            };
            let mut found = spellings.iter().map(look_up);
            found.find(|found| !found.is_empty()).unwrap_or_default()
        }
        (Home::Nowhere, Some(found)) => found
            .iter()
            .copied()
            .filter(|&id| !binary.in_text(id))
            .collect(),
        _ => Vec::new(),
    }
}

/// What callgrind writes for a symbol of size zero, and for those that run before `main`.
fn is_placeholder(name: &str) -> bool {
    name.starts_with("0x") || name.starts_with("(below main)")
}
