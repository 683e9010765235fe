//! Streams one callgrind file, keeping only what concerns one object.
//!
//! The grammar is in the Callgrind Format Specification of valgrind's manual. One point comes from
//! real files: the positions of a call are relative to the last cost line, and do not replace it.

use std::collections::HashMap;
use std::ops::Range;

use binary::{Binary, FuncId, LinkAddress};

use super::Executions;
use crate::Error;
use crate::formats::Lines;

/// What one process did between two of callgrind's dumps.
#[derive(Default)]
pub(super) struct Dump {
    pub process: u64,
    pub part: u64,
    /// The first word of the command.
    pub program: String,
    pub has_object: bool,
    pub symbols: Vec<Symbol>,
    /// Instructions executed under a symbol, by the function that holds their address.
    pub costs: Vec<(usize, Option<FuncId>, u64)>,
    /// Calls into the object, from anywhere.
    pub calls: Vec<(Site, Site, u64)>,
    /// Present if the reader was asked for them.
    pub executions: Option<Executions>,
}

/// A function as callgrind names it.
pub(super) struct Symbol {
    pub name: String,
    pub home: Home,
    /// Callgrind numbers functions as the process first enters them.
    pub number: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Home {
    #[default]
    TheObject,
    /// `???`, where callgrind puts all code outside any object's `.text`.
    Nowhere,
    Another,
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    /// A place in [`Dump::symbols`].
    pub symbol: usize,
    pub address: Option<LinkAddress>,
}

pub(super) fn read(
    lines: &mut Lines,
    binary: &Binary,
    is_the_object: &dyn Fn(&str) -> bool,
    executions: Option<Executions>,
) -> Result<Dump, Error> {
    let mut parser = Parser {
        dump: Dump {
            executions,
            ..Dump::default()
        },
        position_columns: 1,
        ..Parser::default()
    };
    while lines.advance()? {
        let line = lines.line();
        let parsed = match line.as_bytes()[0] {
            b'0'..=b'9' | b'+' | b'-' | b'*' => parser.cost_line(line, binary),
            _ => parser.keyed_line(line, is_the_object),
        };
        if let Err(what) = parsed {
            let error = lines.expected(what);
            // A cut may fall inside a line.
            if parser.awaits_totals && !lines.advance()? {
                break;
            }
            return Err(error);
        }
    }
    if parser.awaits_totals {
        return Err(Error::Truncated {
            path: lines.path().into(),
        });
    }
    Ok(parser.dump)
}

/// On failure, what was expected.
type Parsed<T = ()> = Result<T, &'static str>;

/// What the next line of positions belongs to.
#[derive(Default)]
enum Pending {
    #[default]
    Cost,
    Call(Site, u64),
    /// With its target and how often it was taken, if those are wanted.
    Jump(Option<(LinkAddress, u64)>),
}

#[derive(Default)]
struct Parser {
    dump: Dump,
    is_from_callgrind: bool,
    awaits_totals: bool,
    /// With `frfn=` lines, callgrind 3.19 gives a few of its first functions only a number.
    has_contexts: bool,
    position_columns: usize,
    /// Addresses, if given, are the first column.
    has_addresses: bool,
    /// Where `Ir` is among the events.
    instruction_event: Option<usize>,
    homes: HashMap<u64, Home>,
    numbered: HashMap<u64, usize>,
    unnumbered: HashMap<(String, Home), usize>,
    home: Home,
    symbol: Option<usize>,
    callee_home: Option<Home>,
    callee: Option<usize>,
    /// Of the last cost line: an address or a line number.
    position: u64,
    pending: Pending,
    /// The last function found by address, which the next line is most likely in.
    nearby: Option<(Range<LinkAddress>, FuncId)>,
}

impl Parser {
    fn keyed_line(&mut self, line: &str, is_the_object: &dyn Fn(&str) -> bool) -> Parsed {
        let end = line
            .find(['=', ':'])
            .ok_or("`key: value`, `key=value` or a line of costs")?;
        let (key, value) = (&line[..end], line[end + 1..].trim_start());
        match key {
            "ob" => self.home = self.home_of(value, is_the_object)?,
            "cob" => self.callee_home = Some(self.home_of(value, is_the_object)?),
            "fn" => {
                let symbol = self.symbol_of(value, self.home)?;
                // A jump may have introduced it, without its object.
                self.dump.symbols[symbol].home = self.home;
                self.symbol = Some(symbol);
                self.awaits_totals = self.is_from_callgrind;
            }
            "cfn" => {
                let home = self.callee_home.take().unwrap_or(self.home);
                let symbol = self.symbol_of(value, home)?;
                self.dump.symbols[symbol].home = home;
                self.callee = Some(symbol);
            }
            // The target of a jump, and a caller of a context, may be the first to define a name.
            "jfn" | "frfn" => {
                self.has_contexts |= key == "frfn";
                self.symbol_of(value, self.home)?;
            }
            "frob" => drop(self.home_of(value, is_the_object)?),
            "calls" => {
                self.pending = self
                    .call(value)
                    .ok_or("`calls=COUNT TARGET` after `cfn=`")?
            }
            "jump" | "jcnd" if self.dump.executions.is_some() => {
                let jump = self.jump(value).ok_or("a jump's count and target")?;
                self.pending = Pending::Jump(Some(jump));
            }
            "jump" | "jcnd" => self.pending = Pending::Jump(None),
            _ => self.header_line(key, value)?,
        }
        Ok(())
    }

    fn header_line(&mut self, key: &str, value: &str) -> Parsed {
        let mut words = value.split_whitespace();
        match key {
            "creator" => {
                self.is_from_callgrind = value.starts_with("callgrind");
                self.awaits_totals = self.is_from_callgrind;
            }
            "totals" => self.awaits_totals = false,
            "pid" => self.dump.process = number(value).ok_or("a process id")?,
            "part" => self.dump.part = number(value).ok_or("a part number")?,
            "cmd" => self.dump.program = words.next().unwrap_or_default().to_owned(),
            "positions" => {
                self.has_addresses = value.starts_with("instr");
                self.position_columns = words.count().max(1);
            }
            "events" => {
                let place = words
                    .position(|event| event == "Ir")
                    .ok_or("the event `Ir`")?;
                self.instruction_event = Some(place);
            }
            _ => {}
        }
        Ok(())
    }

    fn home_of(&mut self, value: &str, is_the_object: &dyn Fn(&str) -> bool) -> Parsed<Home> {
        let (number, path) = numbered_name(value);
        let home = match path {
            "" => *number
                .and_then(|number| self.homes.get(&number))
                .ok_or("an object named earlier")?,
            "???" => Home::Nowhere,
            _ if is_the_object(path) => Home::TheObject,
            _ => Home::Another,
        };
        self.homes.extend(number.map(|number| (number, home)));
        Ok(home)
    }

    fn symbol_of(&mut self, value: &str, home: Home) -> Parsed<usize> {
        let (number, name) = numbered_name(value);
        let name = match (name, number.and_then(|it| self.numbered.get(&it))) {
            ("", Some(&known)) => return Ok(known),
            ("", None) if self.has_contexts && number.is_some() => value,
            ("", None) => return Err("a function named earlier"),
            _ => name,
        };
        let fresh = self.dump.symbols.len();
        let symbol = match number {
            Some(number) => *self.numbered.entry(number).insert_entry(fresh).get(),
            None => *self
                .unnumbered
                .entry((name.to_owned(), home))
                .or_insert(fresh),
        };
        if symbol == fresh {
            let number = number.filter(|_| self.is_from_callgrind);
            self.dump.symbols.push(Symbol {
                name: name.to_owned(),
                home,
                number,
            });
        }
        Ok(symbol)
    }

    fn call(&self, value: &str) -> Option<Pending> {
        let mut words = value.split_ascii_whitespace();
        let count = number(words.next()?)?;
        let address = LinkAddress(self.position(words.next()?)?);
        Some(Pending::Call(self.site(self.callee?, address), count))
    }

    /// `TAKEN TARGET`, or for a conditional jump `TAKEN/EXECUTED TARGET`.
    fn jump(&self, value: &str) -> Option<(LinkAddress, u64)> {
        let mut words = value.split_ascii_whitespace();
        let taken = number(words.next()?.split('/').next()?)?;
        Some((LinkAddress(self.position(words.next()?)?), taken))
    }

    fn cost_line(&mut self, line: &str, binary: &Binary) -> Parsed {
        let event = self
            .instruction_event
            .ok_or("an `events:` line before any costs")?;
        let symbol = self.symbol.ok_or("an `fn=` line before any costs")?;
        let mut words = line.split_ascii_whitespace();
        let position = words
            .next()
            .and_then(|word| self.position(word))
            .ok_or("a position")?;
        let address = LinkAddress(position);
        let is_located = self.has_addresses && self.home == Home::TheObject;
        let executions = self.dump.executions.as_mut().filter(|_| is_located);
        match std::mem::take(&mut self.pending) {
            Pending::Jump(jump) => {
                if let Some((executions, (target, taken))) = executions.zip(jump) {
                    executions.add_transfer(address, Some(target), taken);
                }
            }
            Pending::Call(callee, count) => {
                if let Some(executions) = executions {
                    let is_inside = self.dump.symbols[callee.symbol].home == Home::TheObject;
                    executions.add_transfer(address, callee.address.filter(|_| is_inside), count);
                }
                if self.dump.symbols[callee.symbol].home != Home::Another && count > 0 {
                    self.dump
                        .calls
                        .push((self.site(symbol, address), callee, count));
                }
            }
            Pending::Cost => {
                self.position = position;
                // Zeros at the end of a line are left off.
                let cost = words
                    .nth(self.position_columns - 1 + event)
                    .map_or(Some(0), number);
                let cost = cost.ok_or("a whole number as the cost")?;
                if let Some(executions) = executions.filter(|_| cost > 0) {
                    executions.add_instruction(address, cost);
                }
                if self.home != Home::Another && cost > 0 {
                    self.add_cost(symbol, address, cost, binary);
                }
            }
        }
        Ok(())
    }

    fn add_cost(&mut self, symbol: usize, address: LinkAddress, cost: u64, binary: &Binary) {
        self.dump.has_object |= self.home == Home::TheObject;
        let has_address = self.has_addresses && self.home == Home::TheObject;
        if has_address
            && !self
                .nearby
                .as_ref()
                .is_some_and(|(range, _)| range.contains(&address))
        {
            self.nearby = binary.function_at(address).map(|id| {
                let function = binary.function(id);
                (function.start()..function.start() + function.size, id)
            });
        }
        let function = self
            .nearby
            .as_ref()
            .filter(|_| has_address)
            .map(|&(_, id)| id);
        match self.dump.costs.last_mut() {
            Some(last) if (last.0, last.1) == (symbol, function) => {
                last.2 = last.2.saturating_add(cost)
            }
            _ => self.dump.costs.push((symbol, function, cost)),
        }
    }

    fn site(&self, symbol: usize, address: LinkAddress) -> Site {
        Site {
            symbol,
            address: self.has_addresses.then_some(address),
        }
    }

    fn position(&self, word: &str) -> Option<u64> {
        match word.as_bytes() {
            b"*" => Some(self.position),
            [b'+', ..] => Some(self.position.wrapping_add(number(&word[1..])?)),
            [b'-', ..] => Some(self.position.wrapping_sub(number(&word[1..])?)),
            _ => number(word),
        }
    }
}

/// Splits `(12) name`, either half of which may be missing.
fn numbered_name(value: &str) -> (Option<u64>, &str) {
    let halves = value
        .strip_prefix('(')
        .and_then(|rest| rest.split_once(')'));
    let numbered =
        halves.and_then(|(digits, name)| Some((Some(digits.parse().ok()?), name.trim_start())));
    numbered.unwrap_or((None, value))
}

fn number(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}
