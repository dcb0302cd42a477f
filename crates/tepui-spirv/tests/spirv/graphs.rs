//! The data graphs of `SPV_ARM_graph`.

use tepui_testing::{assemble, assemble_unchecked};

use crate::round_trip;

const GRAPHS: &str = include_str!("graphs.spvasm");

#[test]
fn graphs_come_through_whole() {
    let assembly = round_trip(&assemble(GRAPHS, 6));
    let graphs = assembly.lines().skip_while(|line| !line.contains("OpGraphARM"));
    let ops: Vec<&str> = graphs
        .filter_map(|line| line.split(' ').find_map(|word| word.strip_prefix("Op")))
        .collect();
    let expected = "GraphARM GraphInputARM ExtInst ExtInst GraphSetOutputARM GraphEndARM \
        GraphARM GraphInputARM CompositeExtract GraphSetOutputARM GraphEndARM \
        GraphEntryPointARM GraphEntryPointARM";
    assert_eq!(ops.join(" "), expected);
}

#[test]
fn a_graph_that_is_cut_off_or_holds_other_ops_is_an_error() {
    let error =
        |text: &str| tepui_spirv::read(&assemble_unchecked(text, 6)).unwrap_err().to_string();
    assert!(error(GRAPHS.split("OpGraphEndARM").next().unwrap()).contains("within a graph"));
    let stray = GRAPHS.replace("OpCompositeExtract %tensor %both 1", "OpUndef %tensor");
    assert!(error(&stray).contains("a graph holds only"));
}
