//! Decides where a trap instruction may be written.
//!
//! A function symbol is only a claim: assembly files give that type to tables of constants too,
//! and a trap written into one silently changes what the program computes. Leaving out a real
//! function merely shortens a trace, so every doubt is settled against the symbol.
//!
//! Unwind information that starts at the symbol is taken as proof of code; compilers emit it for
//! every function by default. Without it, the whole body has to read as code.

use address::LinkAddress;

use crate::{Binary, FuncId, x86};

impl Binary {
    /// Whether a function's first byte is surely the start of an instruction, so that a trap
    /// may replace it. False for data that has a function symbol, for a symbol inside another
    /// function's instruction, and for a function that itself starts with a trap.
    pub fn is_breakable(&self, id: FuncId) -> bool {
        self.breakable.get_or_init(|| self.find_breakable())[id.index()]
    }

    fn find_breakable(&self) -> Vec<bool> {
        let mut breakable: Vec<bool> = self
            .ids()
            .map(|id| {
                let function = self.function(id);
                x86::can_replace_first_byte(self.code(id))
                    && (self.input_place(id).is_some()
                        || x86::reads_as_code(
                            self.code(id),
                            function.address,
                            function.sized,
                            |target| self.is_code(LinkAddress(target)),
                        ))
            })
            .collect();
        self.rule_out_data(&mut breakable);
        self.rule_out_split_instructions(&mut breakable);
        breakable
    }

    fn is_code(&self, address: LinkAddress) -> bool {
        self.sections
            .iter()
            .any(|section| section.is_code && section.addresses.contains(&address))
    }

    /// A data symbol rules out the functions that start inside it. It also rules out a sized
    /// function that it starts inside, unless that is proven code with a table of its own.
    fn rule_out_data(&self, breakable: &mut [bool]) {
        let first_from = |address| self.starts.partition_point(|&start| start < address);
        for data in &self.data_in_code {
            breakable[first_from(data.start)..first_from(data.end)].fill(false);
            if let Some(id) = self.function_at(data.start)
                && self.function(id).sized
            {
                breakable[id.index()] &= self.input_place(id).is_some();
            }
        }
    }

    /// A symbol inside another function must be at one of that function's instructions.
    fn rule_out_split_instructions(&self, breakable: &mut [bool]) {
        for outer in self.ids().filter(|id| self.enclosing[id.index()].is_none()) {
            let function = self.function(outer);
            let mut starts = None;
            let later = (outer.0 + 1..self.functions().len() as u32).map(FuncId);
            for inner in later.take_while(|id| self.enclosing[id.index()].is_some()) {
                let starts = starts.get_or_insert_with(|| {
                    x86::instruction_starts(self.code(outer), function.address)
                });
                breakable[inner.index()] &=
                    starts.binary_search(&self.function(inner).address).is_ok();
            }
        }
    }
}
