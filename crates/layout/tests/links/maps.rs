//! Reading lld's maps.

use std::fs;

use binary::LinkAddress;
use layout::{Error, LinkMap, Options, Strategy, Unit};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::mutation::mutated;
use crate::project::{Project, names};

fn unit<'a>(map: &'a LinkMap, name: &str) -> &'a Unit {
    let found = map.units().iter().find(|unit| unit.name() == name);
    found.unwrap_or_else(|| panic!("no {name} in {:#?}", map.units()))
}

#[test]
fn a_map_gives_the_loaded_sections_of_code_and_data() {
    let source = "const int table[5] = {1}; _Alignas(64) int counter = 1; char zeros[300];\n\
                  __thread int own; int main() {}";
    let project = Project::with(&[("a.c", source)]);
    project.run("gcc -g -ffunction-sections -fdata-sections -c a.c");
    let (binary, map) = project.link_with_map("a.o -Wl,--cref");
    let main = binary.function(binary.named("main")[0]);
    assert_eq!(
        unit(&map, ".text.main").address(),
        LinkAddress(main.address)
    );
    for (name, output, size, functions) in [
        (".text.main", ".text", main.size, &["main"][..]),
        (".rodata.table", ".rodata", 20, &[]),
        (".data.counter", ".data", 4, &[]),
        (".bss.zeros", ".bss", 300, &[]),
        (".tbss.own", ".tbss", 4, &[]),
    ] {
        let unit = unit(&map, name);
        let found = (unit.file(), unit.output_section(), unit.size());
        assert_eq!(found, ("a.o", output, size));
        assert_eq!(unit.is_code(), output == ".text");
        let inside = Vec::from_iter(map.functions_in(unit, &binary));
        assert_eq!(names(&binary, &inside), functions);
    }
    assert_eq!(unit(&map, ".data.counter").alignment(), 64);
    assert!(unit(&map, ".init").is_code() && !unit(&map, ".init_array").is_code());
    for absent in [".debug_info", ".comment", ".symtab", ".eh_frame"] {
        assert!(
            map.units()
                .iter()
                .all(|unit| unit.output_section() != absent)
        );
    }
    let placed = map
        .units()
        .iter()
        .flat_map(|unit| map.functions_in(unit, &binary));
    assert!(placed.eq(binary.ids()));
}

#[test]
fn names_may_hold_spaces_and_the_maps_own_punctuation() {
    let source = r#"
        .section ".text.a b:(c)","ax"
        .globl main
        .type main,@function
        main: ret
        "x.o:(.text.fake)": ret
        .section "own:( name","aw"
        .byte 1
    "#;
    let project = Project::with(&[("a.s", source), ("inputs", "'my lib:(1).a'")]);
    project.run("clang-22 -c a.s");
    fs::rename(project.path("a.o"), project.path("m:(.text) x.o")).unwrap();
    project.write("members", "'m:(.text) x.o'");
    project.run("ar rcs @inputs @members");
    let (_, map) = project.link_with_map("@inputs");
    let ours = (map.units().iter())
        .filter(|unit| unit.size() > 0 && unit.file() == "my lib:(1).a(m:(.text) x.o)")
        .map(|unit| (unit.name(), unit.output_section()));
    let expected = [(".text.a b:(c)", ".text"), ("own:( name", "own:( name")];
    assert_eq!(Vec::from_iter(ours), expected);
    assert!(map.units().iter().all(|unit| unit.name() != ".text.fake"));
}

#[test]
fn a_linker_scripts_commands_are_no_units_and_code_may_start_at_zero() {
    let project = Project::numbered(2);
    let script = "SECTIONS { x = 3; .text 0 : { y = .; *(.text.*) . = ALIGN(64); LONG(5) } .eh_frame : { *(.eh_frame) } }";
    project.write("script", script);
    let (binary, map) = project.link_with_map(
        "a.o -nostdlib -static -Wl,-T,script,-e,main,--build-id=none,--no-eh-frame-hdr",
    );
    let filled = map
        .units()
        .iter()
        .filter(|unit| unit.size() > 0 && unit.file() == "a.o");
    let expected = [".text.f0", ".text.f1", ".text.main", ".bss"];
    assert_eq!(Vec::from_iter(filled.map(Unit::name)), expected);
    assert_eq!(unit(&map, ".text.f0").address(), LinkAddress(0));
    assert!(map.confirms_guess(&binary));
}

#[test]
fn the_maps_of_gnu_ld_and_gold_tell_which_functions_share_a_section() {
    let project = Project::numbered(3);
    project.write(
        "b.c",
        "int one(void) { return 1; } int two(void) { return 2; }",
    );
    project.run("gcc -c b.c");
    for linker in ["bfd", "gold"] {
        project.run(&format!(
            "gcc -fuse-ld={linker} a.o b.o -o out -Wl,-Map=map,--no-demangle"
        ));
        let binary = binary::Binary::open(&project.path("out")).unwrap();
        let map = LinkMap::read(&project.path("map")).unwrap();
        let beside = |name: &str| {
            let all = map
                .units()
                .iter()
                .map(|unit| Vec::from_iter(map.functions_in(unit, &binary)));
            all.into_iter()
                .find(|ids| ids.contains(&binary.named(name)[0]))
                .unwrap()
                .len()
        };
        assert_eq!((beside("f1"), beside("one")), (1, 2), "{linker}");
    }
}

#[test]
fn a_file_that_is_no_whole_map_is_refused() {
    let project = Project::numbered(2);
    project.link_with_map("a.o");
    project.write("empty", "");
    for name in ["a.c", "a.o", "empty"] {
        let error = LinkMap::read(&project.path(name)).unwrap_err();
        assert!(matches!(error, Error::NotAMap { .. }), "{name}: {error}");
    }
    let missing = LinkMap::read(&project.path("missing"));
    assert!(matches!(missing, Err(Error::Read { .. })));
    let whole = fs::read(project.path("map")).unwrap();
    let cut = LinkMap::read(&project.write("cut", &whole[..whole.len() - 3]));
    assert!(cut.unwrap_err().to_string().contains("ends in the middle"));
}

#[test]
fn a_damaged_map_gives_an_error_or_an_order() {
    let project = Project::numbered(12);
    let (binary, _) = project.link_with_map("a.o");
    let original = fs::read(project.path("map")).unwrap();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (mut orders, mut refusals) = (0, 0);
    for _ in 0..1000 {
        let damaged = mutated(&original, &mut random);
        let plan = LinkMap::read(&project.write("mutant", damaged)).and_then(|map| {
            for unit in map.units() {
                assert!(map.functions_in(unit, &binary).len() <= binary.ids().len());
            }
            layout::plan(
                &binary,
                Some(&map),
                &[],
                Strategy::Input,
                &Options::default(),
            )
        });
        match plan {
            Ok(plan) => {
                assert!(plan.order.is_sorted_by(|a, b| a < b));
                orders += 1;
            }
            Err(_) => refusals += 1,
        }
    }
    assert!(orders > 300 && refusals > 100, "{orders} and {refusals}");
}
