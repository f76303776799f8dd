//! CEL has no type checker, so a misspelt field would be a rule that never fires. Here each
//! condition is held to the schema of the facts when it loads.

use std::sync::LazyLock;

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, IdedExpr, LiteralValue};
use serde_json::{Value, json};

use super::facts::Variables;
use super::over::Over;
use crate::document::schema_of;
use crate::text::did_you_mean;

const METHODS: [&str; 5] = ["size", "contains", "startsWith", "endsWith", "matches"];

static VARIABLES: LazyLock<Value> = LazyLock::new(schema_of::<Variables>);

/// Checks a dotted name such as `tool.confirmation`.
pub(super) fn check_field(name: &str, over: Over) -> Result<(), String> {
    let mut steps = name.split('.');
    let root = Checker::new(over).variable(steps.next().unwrap_or_default())?;
    steps.try_fold(root, field_of).map(drop)
}

/// The schema of an expression's value, as far as it is known.
type Shape = &'static Value;
static ANY: Value = Value::Null;
static PLAIN: LazyLock<Value> = LazyLock::new(|| {
    json!({
        "boolean": { "type": "boolean" }, "string": { "type": "string" }, "integer": { "type": "integer" }, "array": { "type": "array" },
    })
});

pub(super) struct Checker {
    scope: Vec<(String, Shape)>,
    pub fields: Vec<String>,
    pub literals: Vec<String>,
}

impl Checker {
    pub fn new(over: Over) -> Self {
        let bind = |name: &str, kind: &str| (name.to_owned(), &VARIABLES["properties"][kind]);
        let mut scope = vec![bind("agent", "agent"), bind("reach", "reach")];
        scope.extend(over.variable().map(|name| bind(name, over.into())));
        Self {
            scope,
            fields: Vec::new(),
            literals: Vec::new(),
        }
    }

    fn variable(&self, name: &str) -> Result<Shape, String> {
        let found = self
            .scope
            .iter()
            .rev()
            .find(|(bound, _)| bound == name)
            .map(|(_, shape)| *shape);
        found.ok_or_else(|| {
            format!(
                "unknown name `{name}`; {}",
                did_you_mean(name, self.scope.iter().map(|(bound, _)| bound.as_str()))
            )
        })
    }

    pub fn expect_boolean(&mut self, expression: &IdedExpr) -> Result<(), String> {
        match self.shape(expression)?["type"].as_str() {
            None | Some("boolean") => Ok(()),
            Some(other) => Err(format!(
                "`{}` is of type {other}, where true or false is needed",
                dotted(expression).unwrap_or("the value".into())
            )),
        }
    }

    fn shape(&mut self, expression: &IdedExpr) -> Result<Shape, String> {
        Ok(match &expression.expr {
            Expr::Ident(name) => self.variable(name)?,
            Expr::Literal(LiteralValue::String(text)) => {
                self.literals.push(text.inner().into());
                &PLAIN["string"]
            }
            Expr::Literal(LiteralValue::Boolean(_)) => &PLAIN["boolean"],
            Expr::Literal(LiteralValue::Int(_)) => &PLAIN["integer"],
            Expr::Select(select) => {
                let field = field_of(self.shape(&select.operand)?, &select.field)?;
                self.fields.extend(dotted(expression));
                if select.test {
                    &PLAIN["boolean"]
                } else {
                    field
                }
            }
            Expr::List(list) => {
                list.elements
                    .iter()
                    .try_for_each(|element| self.shape(element).map(drop))?;
                &PLAIN["array"]
            }
            Expr::Comprehension(each) => {
                let range = self.shape(&each.iter_range)?;
                let start = self.shape(&each.accu_init)?;
                self.scope.extend([
                    (each.iter_var.clone(), &range["items"]),
                    (each.accu_var.clone(), start),
                ]);
                self.shape(&each.loop_step)?;
                let result = self.shape(&each.result)?;
                self.scope.truncate(self.scope.len() - 2);
                check_choices_by_loop(self, each)?;
                if result["type"] == "array" && is_filter(each) {
                    range
                } else {
                    result
                }
            }
            Expr::Call(call) => self.call(call)?,
            _ => {
                return Err(
                    "a condition may use fields, text, whole numbers, lists, true and false".into(),
                );
            }
        })
    }

    fn call(&mut self, call: &CallExpr) -> Result<Shape, String> {
        let name = call.func_name.as_str();
        if ["_&&_", "_||_", "!_"].contains(&name) {
            call.args
                .iter()
                .try_for_each(|argument| self.expect_boolean(argument))?;
            return Ok(&PLAIN["boolean"]);
        }
        let arguments = call.target.as_deref().into_iter().chain(&call.args);
        let shapes = arguments
            .map(|argument| self.shape(argument))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(match (name, call.args.as_slice(), shapes.as_slice()) {
            ("_==_" | "_!=_", [left, right], [left_shape, right_shape]) => {
                check_comparable(left_shape, right_shape)?;
                check_choices(right, left_shape).and(check_choices(left, right_shape))?;
                &PLAIN["boolean"]
            }
            ("@in", [item, list], [item_shape, list_shape]) => {
                check_comparable(list_shape, &PLAIN["array"])
                    .and(check_comparable(item_shape, &list_shape["items"]))?;
                check_choices(item, &list_shape["items"]).and(check_choices(list, item_shape))?;
                &PLAIN["boolean"]
            }
            ("_[_]", _, [list, _]) => {
                check_comparable(list, &PLAIN["array"]).map(|()| &list["items"])?
            }
            ("size", ..) => &PLAIN["integer"],
            ("_<_" | "_<=_" | "_>_" | "_>=_", _, [left, right]) => {
                check_comparable(left, right).map(|()| &PLAIN["boolean"])?
            }
            (_, _, [text, _]) if METHODS.contains(&name) => {
                check_comparable(text, &PLAIN["string"]).map(|()| &PLAIN["boolean"])?
            }
            ("_+_" | "_-_" | "_*_" | "_?_:_", ..) => &ANY,
            _ => {
                return Err(format!(
                    "unknown function `{name}`; {}",
                    did_you_mean(name, METHODS)
                ));
            }
        })
    }
}

/// Holds the literals of `['a', 'b'].exists(p, p in tool.permissions)` to the list they are sought in.
fn check_choices_by_loop(checker: &mut Checker, each: &ComprehensionExpr) -> Result<(), String> {
    let mut pending = vec![&each.loop_step];
    while let Some(expression) = pending.pop() {
        let Expr::Call(call) = &expression.expr else {
            continue;
        };
        match call.args.as_slice() {
            [item, list]
                if call.func_name == "@in" && dotted(item).as_ref() == Some(&each.iter_var) =>
            {
                checker.shape(list).map_or(Ok(()), |list| {
                    check_choices(&each.iter_range, &list["items"])
                })?
            }
            arguments => pending.extend(arguments),
        }
    }
    Ok(())
}

/// `filter` expands to a step that appends the loop's own variable; `map` appends something else.
fn is_filter(each: &ComprehensionExpr) -> bool {
    let mut pending = vec![&each.loop_step];
    while let Some(expression) = pending.pop() {
        match &expression.expr {
            Expr::Call(call) => pending.extend(call.args.iter().skip(1)),
            Expr::List(list) => {
                return list.elements.first().and_then(dotted).as_ref() == Some(&each.iter_var);
            }
            _ => {}
        }
    }
    false
}

fn field_of(parent: Shape, name: &str) -> Result<Shape, String> {
    match parent["properties"].as_object() {
        Some(fields) => fields.get(name).ok_or_else(|| {
            format!(
                "unknown field `{name}`; {}",
                did_you_mean(name, fields.keys().map(String::as_str))
            )
        }),
        None => Err(format!("`{name}` is asked of something that has no fields")),
    }
}

fn check_comparable(left: Shape, right: Shape) -> Result<(), String> {
    match (left["type"].as_str(), right["type"].as_str()) {
        (Some(left), Some(right)) if left != right => Err(format!(
            "a value of type {left} is used as one of type {right}"
        )),
        _ => Ok(()),
    }
}

/// Holds the literal text in `expression` to the values that `field` can have.
fn check_choices(expression: &IdedExpr, field: Shape) -> Result<(), String> {
    let field = field.get("items").unwrap_or(field);
    match (&expression.expr, field["enum"].as_array()) {
        (Expr::List(list), _) => list
            .elements
            .iter()
            .try_for_each(|element| check_choices(element, field)),
        (Expr::Literal(LiteralValue::String(text)), Some(choices)) => {
            let (text, choices) = (text.inner(), choices.iter().filter_map(Value::as_str));
            // Lists keep their `unknown`; a single value has been replaced by the worst one.
            let replaced = text == "prompted"
                || text == "unknown"
                    && !choices
                        .clone()
                        .any(|choice| ["read", "email", "public"].contains(&choice));
            if replaced {
                return Err(format!(
                    "a condition never sees `{text}` here, only the value that it counts as"
                ));
            }
            let known = choices.clone().any(|choice| choice == text);
            known
                .then_some(())
                .ok_or_else(|| format!("unknown value `{text}`; {}", did_you_mean(text, choices)))
        }
        _ => Ok(()),
    }
}

fn dotted(expression: &IdedExpr) -> Option<String> {
    match &expression.expr {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(select) => Some(format!("{}.{}", dotted(&select.operand)?, select.field)),
        _ => None,
    }
}
