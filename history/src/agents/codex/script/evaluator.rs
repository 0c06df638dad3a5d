//! Walking a script's syntax tree in order, folding constants and collecting calls.

use std::mem;

use foldhash::HashMap;
use tree_sitter::Node;

use super::{
    NODE_WORK, ScriptCall, children, field_text, is_function,
    names::Names,
    text,
    value::{Value, number, unescape},
};

/// Folds constants and collects calls. Its methods return `None` when a limit is reached.
pub(super) struct Evaluator<'a> {
    pub(super) source: &'a str,
    pub(super) names: &'a Names<'a>,
    pub(super) budget: usize,
    /// The value of each name in every open scope that declares it, innermost last.
    pub(super) bindings: HashMap<&'a str, Vec<Value>>,
    pub(super) is_conditional: bool,
    /// How many statements have been visited that can cut the current loop or callback short.
    pub(super) early_exits: usize,
    pub(super) calls: Vec<ScriptCall>,
}

impl<'a> Evaluator<'a> {
    fn charge(&mut self, work: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(work)?;
        Some(())
    }

    /// Runs `body` with the names that `node` declares in scope, all computed until they are bound.
    fn in_scope<T>(&mut self, node: Node, body: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let declared = self.names.scopes.get(&node.id()).map_or(&[][..], Vec::as_slice);
        for name in declared {
            self.charge(name.len())?;
            self.bindings.entry(name).or_default().push(Value::Computed);
        }
        let result = body(self);
        for name in declared {
            self.bindings.get_mut(name)?.pop();
        }
        result
    }

    pub(super) fn visit(&mut self, node: Node) -> Option<Value> {
        let is_leaf = node.named_child_count() == 0;
        self.charge(NODE_WORK + if is_leaf { node.byte_range().len() } else { 0 })?;
        self.in_scope(node, |this| this.evaluate(node))
    }

    fn evaluate(&mut self, node: Node) -> Option<Value> {
        let parts = children(node);
        match node.kind() {
            "true" | "false" => return Some(Value::Boolean(node.kind() == "true")),
            "number" => return Some(number(text(self.source, node)).unwrap_or_default()),
            "unary_expression" if parts.first()?.kind() == "number" => {
                self.visit(parts[0])?;
                return Some(number(text(self.source, node)).unwrap_or_default());
            }
            "string" | "template_string" => return self.string(node, unescape),
            "identifier" | "shorthand_property_identifier" => return self.look_up(text(self.source, node)),
            "parenthesized_expression" | "template_substitution" | "computed_property_name" | "spread_element" => {
                return self.visit(*parts.first()?);
            }
            "array" => return self.array(node),
            "object" => return self.object(node),
            "binary_expression" => return self.binary(node),
            "call_expression" => return self.call(node),
            "member_expression" | "subscript_expression" => {
                let object = self.visit(*parts.first()?)?;
                let key = self.key(*parts.last()?)?.into_string();
                return Some(key.and_then(|key| object.property(&key).cloned()).unwrap_or_default());
            }
            "lexical_declaration" if field_text(self.source, node, "kind") == "const" => self.declare(&parts)?,
            "for_in_statement" => self.for_in(node)?,
            "if_statement" | "ternary_expression" | "switch_statement" | "augmented_assignment_expression" => {
                self.visit(*parts.first()?)?;
                self.visit_conditionally(&parts[1..])?;
            }
            "for_statement" | "while_statement" | "do_statement" | "catch_clause" | "class_body" => {
                self.visit_conditionally(&parts)?;
            }
            "assignment_pattern" | "object_assignment_pattern" => self.visit_conditionally(&parts)?,
            _ if is_function(node) => {
                let early_exits = self.early_exits;
                self.visit_conditionally(&parts)?;
                self.early_exits = early_exits;
            }
            kind => {
                let is_jump = matches!(kind, "break_statement" | "continue_statement" | "throw_statement");
                self.early_exits += usize::from(is_jump || (kind == "return_statement" && self.is_conditional));
                for part in parts {
                    self.visit(part)?;
                }
            }
        }
        Some(Value::Computed)
    }

    fn visit_conditionally(&mut self, nodes: &[Node]) -> Option<()> {
        let was_conditional = mem::replace(&mut self.is_conditional, true);
        for node in nodes {
            self.visit(*node)?;
        }
        self.is_conditional = was_conditional;
        Some(())
    }

    fn look_up(&mut self, name: &str) -> Option<Value> {
        let value = self.bindings.get(name).and_then(|values| values.last()).cloned().unwrap_or_default();
        self.charge(value.size(0)?)?;
        Some(value)
    }

    fn declare(&mut self, declarators: &[Node]) -> Option<()> {
        for declarator in declarators {
            let pattern = declarator.child_by_field_name("name")?;
            let first_value = declarator.child_by_field_name("value");
            let value = first_value.map_or(Some(Value::Computed), |value| self.visit(value))?;
            self.bind(pattern, &value)?;
        }
        Some(())
    }

    /// Gives the names of a pattern their parts of `value`, unless the script may change them.
    fn bind(&mut self, pattern: Node, value: &Value) -> Option<()> {
        self.charge(value.size(0)?)?;
        match pattern.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let name = text(self.source, pattern);
                self.charge(name.len())?;
                let is_container = matches!(value, Value::Array(_) | Value::Object(_));
                let is_mutated = is_container && (self.names.has_unknown_mutation || self.names.mutated.contains(name));
                if !is_mutated && !self.names.reassigned.contains(name) {
                    *self.bindings.get_mut(name)?.last_mut()? = value.clone();
                }
            }
            "array_pattern" | "formal_parameters" => {
                let mut index = 0;
                for part in pattern.children(&mut pattern.walk()) {
                    self.charge(1)?;
                    if part.kind() == "," {
                        index += 1;
                    } else if part.is_named() && !part.is_extra() {
                        self.bind(part, value.property(&index.to_string()).unwrap_or(&Value::Computed))?;
                    }
                }
            }
            "object_pattern" => {
                for part in children(pattern) {
                    self.charge(value.size(0)?)?;
                    let key = self.key(part.child_by_field_name("key").unwrap_or(part))?.into_string();
                    let property = key.and_then(|key| value.property(&key));
                    if part.kind() != "object_assignment_pattern" {
                        let target = part.child_by_field_name("value").unwrap_or(part);
                        self.bind(target, property.unwrap_or(&Value::Computed))?;
                    }
                }
            }
            _ => self.visit_conditionally(&[pattern])?,
        }
        Some(())
    }

    /// The name of a property, whether it is bare, quoted or in brackets.
    fn key(&mut self, node: Node) -> Option<Value> {
        if !node.kind().contains("property_identifier") {
            return self.visit(node);
        }
        self.charge(node.byte_range().len())?;
        Some(Value::String(text(self.source, node).to_owned()))
    }

    /// A string or a template, with `decode` applied to the text around its substitutions.
    fn string(&mut self, node: Node, decode: fn(&str) -> Option<String>) -> Option<Value> {
        let mut pieces = Vec::new();
        let mut start = node.start_byte() + 1;
        for part in children(node).into_iter().filter(|part| part.kind() == "template_substitution") {
            pieces.push(decode(&self.literal(start, part.start_byte())?));
            pieces.push(self.visit(part)?.into_string());
            start = part.end_byte();
        }
        pieces.push(decode(&self.literal(start, node.end_byte() - 1)?));
        let string: Option<String> = pieces.into_iter().collect();
        Some(string.map_or(Value::Computed, Value::String))
    }

    /// A stretch of the script, with its line endings normalised as JavaScript does in a template.
    fn literal(&mut self, start: usize, end: usize) -> Option<String> {
        let literal = self.source.get(start..end)?;
        self.charge(literal.len())?;
        Some(literal.replace("\r\n", "\n").replace('\r', "\n"))
    }

    fn array(&mut self, node: Node) -> Option<Value> {
        let mut items = Vec::new();
        let mut is_known = true;
        let mut previous = "";
        for part in node.children(&mut node.walk()).filter(|part| !part.is_extra()) {
            let is_hole = part.kind() == "," && matches!(previous, "[" | ",");
            is_known &= !is_hole;
            previous = part.kind();
            match (part.kind(), self.visit(part)?) {
                ("[" | "," | "]", _) => {}
                ("spread_element", Value::Array(spread)) => items.extend(spread),
                ("spread_element", _) => is_known = false,
                (_, item) => items.push(item),
            }
        }
        Some(if is_known { Value::Array(items) } else { Value::Computed })
    }

    fn object(&mut self, node: Node) -> Option<Value> {
        let mut written = Vec::new();
        // An unknown key or spread may overwrite any entry before it.
        let mut first_known = 0;
        for part in children(node) {
            let key = match part.kind() {
                "pair" => self.key(part.child_by_field_name("key")?)?.into_string(),
                "shorthand_property_identifier" => self.key(part)?.into_string(),
                _ => None,
            };
            match (key, self.visit(part.child_by_field_name("value").unwrap_or(part))?) {
                (Some(key), value) => written.push((key, value)),
                (None, Value::Object(spread)) if part.kind() == "spread_element" => written.extend(spread),
                (None, _) => first_known = written.len(),
            }
        }
        let mut entries = Vec::new();
        let mut positions = HashMap::default();
        for (index, (key, value)) in written.into_iter().enumerate() {
            let position = *positions.entry(key.clone()).or_insert(entries.len());
            if position == entries.len() {
                entries.push((key, Value::Computed));
            }
            if index >= first_known {
                entries[position].1 = value;
            }
        }
        Some(Value::Object(entries))
    }

    fn binary(&mut self, node: Node) -> Option<Value> {
        let operator = field_text(self.source, node, "operator");
        let left = self.visit(node.child_by_field_name("left")?)?;
        let right = node.child_by_field_name("right")?;
        if matches!(operator, "&&" | "||" | "??") {
            self.visit_conditionally(&[right])?;
            return Some(Value::Computed);
        }
        let right = self.visit(right)?;
        let has_string = matches!(left, Value::String(_)) || matches!(right, Value::String(_));
        Some(match (left.into_string(), right.into_string()) {
            (Some(left), Some(right)) if operator == "+" && has_string => Value::String(left + &right),
            _ => Value::Computed,
        })
    }

    fn call(&mut self, node: Node) -> Option<Value> {
        let callee = node.child_by_field_name("function")?;
        let argument_list = node.child_by_field_name("arguments")?;
        let is_tagged = argument_list.kind() == "template_string";
        if is_tagged && text(self.source, callee) == "String.raw" {
            return self.string(argument_list, |raw| Some(raw.to_owned()));
        }
        let arguments = if is_tagged { vec![argument_list] } else { children(argument_list) };
        let is_tools_shadowed = self.bindings.get("tools").is_some_and(|values| !values.is_empty());
        if field_text(self.source, callee, "object") == "tools" && !is_tools_shadowed {
            self.tool_call(callee, &arguments)?;
            return Some(Value::Computed);
        }
        let is_method = callee.kind() == "member_expression";
        let receiver = self.visit(if is_method { callee.child_by_field_name("object")? } else { callee })?;
        match (receiver, field_text(self.source, callee, "property"), &arguments[..]) {
            (Value::Array(items), "join", [] | [_]) => return self.join(items, arguments.first()),
            (Value::Array(items), "map" | "forEach", [callback]) if callback.kind() == "arrow_function" => {
                self.expand(*callback, items)?;
            }
            _ => {
                for argument in arguments {
                    self.visit(argument)?;
                }
            }
        }
        Some(Value::Computed)
    }

    fn tool_call(&mut self, callee: Node, arguments: &[Node]) -> Option<()> {
        let name = self.key(*children(callee).last()?)?.into_string().unwrap_or_else(|| "unknown".to_owned());
        let position = self.calls.len();
        self.calls.push(ScriptCall { name, input: String::new(), is_conditional: self.is_conditional });
        for (index, argument) in arguments.iter().enumerate() {
            let value = self.visit(*argument)?;
            if index == 0 && argument.kind() != "spread_element" {
                self.calls[position].input = match value {
                    Value::Computed => String::new(),
                    Value::String(string) => string,
                    value => serde_json::to_string(&value).ok()?,
                };
            }
        }
        Some(())
    }

    fn join(&mut self, items: Vec<Value>, argument: Option<&Node>) -> Option<Value> {
        let separator = match argument {
            Some(argument) => self.visit(*argument)?.into_string(),
            None => Some(",".to_owned()),
        };
        let strings: Option<Vec<String>> = items.into_iter().map(Value::into_string).collect();
        let (Some(strings), Some(separator)) = (strings, separator) else { return Some(Value::Computed) };
        self.charge(separator.len().checked_mul(strings.len())?)?;
        Some(Value::String(strings.join(&separator)))
    }

    fn for_in(&mut self, node: Node) -> Option<()> {
        let is_of = field_text(self.source, node, "operator") == "of";
        match self.visit(node.child_by_field_name("right")?)? {
            Value::Array(items) if is_of => self.expand(node, items),
            _ => self.visit_conditionally(&[node.child_by_field_name("left")?, node.child_by_field_name("body")?]),
        }
    }

    /// Visits the body of a `for…of` or of an arrow function once for each item.
    fn expand(&mut self, node: Node, items: Vec<Value>) -> Option<()> {
        let field = |name| node.child_by_field_name(name);
        let pattern = field("left").or(field("parameter")).or(field("parameters"))?;
        let body = field("body")?;
        let first_call = self.calls.len();
        let early_exits = self.early_exits;
        for (index, mut item) in items.into_iter().enumerate() {
            if pattern.kind() == "formal_parameters" {
                item = Value::Array(vec![item, Value::Number(index.into())]);
            }
            self.in_scope(node, |this| {
                this.bind(pattern, &item)?;
                this.visit(body)
            })?;
        }
        if self.early_exits > early_exits {
            for call in &mut self.calls[first_call..] {
                call.is_conditional = true;
            }
        }
        Some(())
    }
}
