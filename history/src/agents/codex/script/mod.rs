//! The tool calls in the JavaScript that Codex's model sends to its `exec` wrapper.
//!
//! The script is never run. One pass over its syntax tree finds what is declared and what is changed. A second pass
//! folds constants and collects the calls. The parser is tree-sitter, because it does not recurse on nested input.

mod evaluator;
mod names;
mod value;

use std::ops::ControlFlow;

use foldhash::HashMap;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use self::{evaluator::Evaluator, names::Names};

/// The longest script that is read.
const MAX_SOURCE_BYTES: usize = 1 << 20;
/// The deepest syntax tree, and the deepest constant, that is read.
const MAX_DEPTH: usize = 256;
/// The work that parsing, and then evaluation, may do for each byte of the script. A unit is a byte read or copied.
const WORK_PER_BYTE: usize = 32;
/// The work that is allowed on top of [`WORK_PER_BYTE`], so that a short script can expand its loops.
const BASE_WORK: usize = 1 << 18;
/// The work that is charged for one syntax node or one value.
const NODE_WORK: usize = 16;
/// How much of the script the parser is given at a time, so that text it reads again is counted.
const CHUNK_BYTES: usize = 64;

/// A call of `tools.<name>(...)` in a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ScriptCall {
    /// The tool, such as `exec_command` or `mcp__tracker__close_issue`; `unknown` for `tools[computed](...)`.
    pub(super) name: String,
    /// Its first argument. A string argument (a patch) is the string's own text. An object is compact JSON in source
    /// order, with `null` for each computed value. Empty if the whole argument is computed or absent.
    pub(super) input: String,
    /// Whether it is in a loop, a function, a callback or a branch, so that it may have run any number of times.
    pub(super) is_conditional: bool,
}

/// The calls in source order; `None` if the script has a syntax error or is over a size, nesting or work limit.
///
/// A `for…of`, `map` or `forEach` over a constant array yields its calls once for each element. They are conditional
/// only if the body can be left early.
pub(super) fn calls(source: &str) -> Option<Vec<ScriptCall>> {
    if source.len() > MAX_SOURCE_BYTES {
        return None;
    }
    let budget = BASE_WORK + WORK_PER_BYTE * source.len();
    let tree = parse(source, budget)?;
    let root = tree.root_node();
    let mut names = Names { source, ..Names::default() };
    names.collect(root, root.id(), 0)?;
    names.has_unknown_mutation |= !names.mutated.is_disjoint(&names.aliases);
    let mut evaluator = Evaluator {
        source,
        names: &names,
        budget,
        bindings: HashMap::default(),
        is_conditional: false,
        early_exits: 0,
        calls: Vec::new(),
    };
    evaluator.visit(root)?;
    Some(evaluator.calls)
}

fn parse(source: &str, mut budget: usize) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).ok()?;
    let mut read = |offset: usize, _| {
        budget = budget.saturating_sub(CHUNK_BYTES);
        let end = if budget == 0 { 0 } else { source.len().min(offset + CHUNK_BYTES) };
        source.as_bytes().get(offset..end).unwrap_or_default()
    };
    // Error recovery can take quadratic time, and its result is not wanted.
    let mut stop_at_error =
        |state: &ParseState| if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let options = ParseOptions::new().progress_callback(&mut stop_at_error);
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    (budget > 0 && !tree.root_node().has_error()).then_some(tree)
}

/// The named children of a node, without comments.
fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

fn text<'a>(source: &'a str, node: Node) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// The text of one field of a node; empty if it is absent.
fn field_text<'a>(source: &'a str, node: Node, field: &str) -> &'a str {
    node.child_by_field_name(field).map_or("", |child| text(source, child))
}

fn is_function(node: Node) -> bool {
    node.kind().contains("function") || node.kind() == "method_definition"
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each call is written `name(input)`, after a `?` if it is conditional.
    fn check(cases: &[(&str, &str)]) {
        for (source, expected) in cases {
            let found = calls(source).unwrap_or_else(|| panic!("cannot read {source}"));
            let describe = |call: &ScriptCall| {
                format!("{}{}({})", if call.is_conditional { "?" } else { "" }, call.name, call.input)
            };
            assert_eq!(found.iter().map(describe).collect::<Vec<_>>().join(" "), *expected, "{source}");
        }
    }

    #[test]
    fn finds_calls() {
        check(&[
            ("", ""),
            ("await tools.a(); return tools['b'](1); tools[c](); tools?.d()", "a() b(1) unknown() d()"),
            ("// tools.a()\n/* tools.b() */ 'tools.c()'; /tools.d()/; `tools.e()`; x.tools.f()", ""),
            ("text(`${await tools.a(/* b */ {x: tools.b('y')}, tools.c())}`)", r#"a({"x":null}) b(y) c()"#),
            ("{ const tools = list(); tools.map(f) } tools.a()", "a()"),
        ]);
    }

    #[test]
    fn reads_literals() {
        check(&[
            (r#"tools.a({z: 'x', "y": [1_000, -2.5, true], 3: f()})"#, r#"a({"z":"x","y":[1000,-2.5,true],"3":null})"#),
            (r"tools.a('\x41\u0042\u{43}\ud83d\ude00\n\'\q')", "a(ABC😀\n'q)"),
            ("tools.a(`x\r\ny\\\nz`); tools.b(String.raw`\\n${1}`)", "a(x\nyz) b(\\n1)"),
            ("tools.a('x' + 1 + ('y')); tools.b(1 + 2); tools.c('x' + y)", "a(x1y) b() c()"),
            ("tools.a(['x', 'y'].join('-')); tools.b(['x', y].join()); tools.c([1, , 2])", "a(x-y) b() c()"),
            ("tools.a({x: 1, y: 2, x: 3}); tools.b({x: 1, ...o, y: 2})", r#"a({"x":3,"y":2}) b({"x":null,"y":2})"#),
            ("tools.a(...['x']); tools.b(f`x`)", "a() b()"),
        ]);
    }

    #[test]
    fn follows_constants() {
        check(&[
            ("const x = 'ls', cmd = `${x} -l`; tools.a({cmd})", r#"a({"cmd":"ls -l"})"#),
            ("const o = {x: ['p']}; tools.a({...o, y: o.x[0]})", r#"a({"x":["p"],"y":"p"})"#),
            ("const x = 1; { const x = 2; tools.a(x) } tools.b(x); { tools.c(x); let x }", "a(2) b(1) c()"),
            ("const x = 1; f(x => tools.a(x)); f(function ({y: [x]}) { tools.b(x) })", "?a() ?b()"),
            ("const x = 1; try {} catch (x) { tools.a(x) } { function x() {} tools.b(x) }", "?a() b()"),
            ("const x = 1; function f() { { var x } tools.a(x) }", "?a()"),
            ("let x = 1; tools.a(x); { const y = 1 } tools.b(y)", "a() b()"),
            ("const o = {x: 1}; o.x = 2; tools.a(o)", "a()"),
            ("const o = {x: 1}; const p = o; p.x = 2; tools.a(o)", "a()"),
            ("const o = {x: 1}; Object.assign(o, p); tools.a(o)", "a()"),
            ("const xs = [1]; xs.push(2); for (const x of xs) tools.a(x)", "?a()"),
        ]);
    }

    #[test]
    fn marks_conditional_calls() {
        check(&[
            ("if (tools.a()) tools.b(); else tools.c(); tools.d()", "a() ?b() ?c() d()"),
            ("tools.a() ? tools.b() : 0; tools.c() ?? tools.d()", "a() ?b() c() ?d()"),
            ("while (x) tools.a(); for (const y of tools.b()) tools.c(y)", "?a() b() ?c()"),
            ("try { tools.a() } catch { tools.b() } finally { tools.c() }", "a() ?b() c()"),
            ("switch (tools.a()) { case 1: tools.b() }", "a() ?b()"),
        ]);
    }

    #[test]
    fn expands_constant_arrays() {
        check(&[
            ("const xs = [1, 2], out = []; for (const x of xs) out.push(await tools.a(x))", "a(1) a(2)"),
            ("[['p', 1], ['q', 2]].map(async ([, n], i) => { return tools.a([n, i]) })", "a([1,0]) a([2,1])"),
            ("[{x: 1, y: 2}].forEach(({x, y: z}) => tools.a([x, z]))", "a([1,2])"),
            ("for (const x of [1, 2]) { if (f()) break; tools.a(x) }", "?a(1) ?a(2)"),
            ("for (let x of [1]) { x++; tools.a(x) } for (const y in [1]) tools.b(y)", "a() ?b()"),
            ("[1, ...xs].map(x => tools.a(x))", "?a()"),
        ]);
    }

    #[test]
    fn refuses_syntax_errors_and_scripts_over_a_limit() {
        let chain = |link: fn(usize) -> String| format!("const a0 = 'x';{}", (0..2000).map(link).collect::<String>());
        let mut sources = vec![
            "tools.a({".to_owned(),
            " ".repeat(MAX_SOURCE_BYTES + 1),
            chain(|n| format!("const a{} = a{n} + a{n};", n + 1)),
            chain(|n| format!("const a{} = [a{n}];", n + 1)),
            "for (const x of [1, 2])".repeat(60) + "tools.a()",
        ];
        let nestings = [("(", ")"), ("[", "]"), ("!", ""), ("a+", ""), ("a.", ""), ("x=>", ""), ("if(a);else ", "")];
        for (open, close) in nestings {
            sources.push(open.repeat(10_000));
            sources.push(format!("{}a{}", open.repeat(10_000), close.repeat(10_000)));
        }
        for source in sources {
            assert_eq!(calls(&source), None, "{source:.40}");
        }
    }

    #[test]
    fn reads_the_deepest_script_allowed() {
        for (open, close) in [("[", "]"), ("!", ""), ("x=>", ""), ("for(const x of [1])", "")] {
            let source = format!("{}tools.a(){}", open.repeat(MAX_DEPTH - 5), close.repeat(MAX_DEPTH - 5));
            assert_eq!(calls(&source).unwrap().len(), 1, "{open}");
        }
    }
}
