//! Which names a script declares, and which it changes.

use foldhash::{HashMap, HashSet};
use tree_sitter::Node;

use super::{MAX_DEPTH, children, field_text, is_function, text};

/// The kinds of node, other than functions, in which a name can be declared.
const BLOCKS: &[&str] =
    &["program", "statement_block", "switch_body", "for_statement", "for_in_statement", "catch_clause", "class"];
/// Methods that change the array they are called on.
const MUTATING_METHODS: &[&str] =
    &["push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin"];
/// Functions that change an object that they are given.
const MUTATING_FUNCTIONS: &[&str] =
    &["Object.assign", "Object.defineProperty", "Object.defineProperties", "Reflect.set", "Reflect.deleteProperty"];

/// What a script declares and changes. Changes are tracked by name, whatever the scope.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub(super) source: &'a str,
    /// The names declared in each scope, by the id of its node.
    pub(super) scopes: HashMap<usize, Vec<&'a str>>,
    /// Names that are assigned to or declared by `var`.
    pub(super) reassigned: HashSet<&'a str>,
    /// Names whose array or object is changed in place.
    pub(super) mutated: HashSet<&'a str>,
    /// Names that may share an array or object with another name.
    pub(super) aliases: HashSet<&'a str>,
    /// Whether an array or object is changed that any name may hold.
    pub(super) has_unknown_mutation: bool,
}

impl<'a> Names<'a> {
    /// Fails on a tree deeper than [`MAX_DEPTH`], which bounds every later recursion.
    pub(super) fn collect(&mut self, node: Node, outer_scope: usize, depth: usize) -> Option<()> {
        if depth > MAX_DEPTH {
            return None;
        }
        let scope = if is_function(node) || BLOCKS.contains(&node.kind()) { node.id() } else { outer_scope };
        for child in children(node) {
            self.collect(child, scope, depth + 1)?;
        }
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "lexical_declaration" | "variable_declaration" => {
                for declarator in children(node) {
                    let name = declarator.child_by_field_name("name")?;
                    let value = declarator.child_by_field_name("value");
                    let is_literal = value.is_some_and(|value| matches!(value.kind(), "array" | "object"));
                    if node.kind() == "variable_declaration" {
                        self.declare(name, None);
                    } else if is_literal && name.kind() == "identifier" {
                        self.scopes.entry(scope).or_default().push(text(self.source, name));
                    } else {
                        self.declare(name, Some(scope));
                    }
                }
            }
            "for_in_statement" => {
                let is_lexical = matches!(field_text(self.source, node, "kind"), "const" | "let");
                self.declare(field("left")?, is_lexical.then_some(scope));
            }
            "formal_parameters" => self.declare(node, Some(scope)),
            "arrow_function" | "catch_clause" | "function_expression" | "generator_function" | "class" => {
                if let Some(name) = field("parameter").or(field("name")) {
                    self.declare(name, Some(scope));
                }
            }
            "function_declaration" | "generator_function_declaration" | "class_declaration" => {
                self.declare(field("name")?, Some(outer_scope));
            }
            "assignment_expression" | "augmented_assignment_expression" => self.declare(field("left")?, None),
            "update_expression" => self.declare(field("argument")?, None),
            "unary_expression" if field_text(self.source, node, "operator") == "delete" => {
                self.declare(field("argument")?, None);
            }
            "member_expression" if MUTATING_METHODS.contains(&field_text(self.source, node, "property")) => {
                self.declare(node, None);
            }
            "member_expression" => self.has_unknown_mutation |= MUTATING_FUNCTIONS.contains(&text(self.source, node)),
            _ => {}
        }
        Some(())
    }

    /// Declares the names of a pattern in `scope`. Without a scope, records that the pattern is assigned to.
    fn declare(&mut self, pattern: Node, scope: Option<usize>) {
        let mut parts = children(pattern);
        match pattern.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let name = text(self.source, pattern);
                self.aliases.insert(name);
                if let Some(scope) = scope {
                    self.scopes.entry(scope).or_default().push(name);
                } else {
                    self.reassigned.insert(name);
                }
            }
            "member_expression" | "subscript_expression" => {
                match parts.first().filter(|object| object.kind() == "identifier") {
                    Some(object) => self.mutated.extend([text(self.source, *object)]),
                    None => self.has_unknown_mutation = true,
                }
                return;
            }
            "assignment_pattern" | "object_assignment_pattern" => parts.truncate(1),
            "pair_pattern" => parts = Vec::from_iter(parts.pop()),
            "formal_parameters" | "array_pattern" | "object_pattern" | "rest_pattern" | "parenthesized_expression" => {}
            _ => return,
        }
        for part in parts {
            self.declare(part, scope);
        }
    }
}
