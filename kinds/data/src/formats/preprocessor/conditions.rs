//! The defines and conditions that WGSL lacks. GLSL and HLSL compilers have their own.

use std::collections::HashMap;

/// A define's value may name earlier ones, and so could double with each.
const MAX_VALUE_LEN: usize = 4096;

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_in_a_name)
}

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    Pending,
    Done,
}

pub(crate) struct Conditions {
    defines: HashMap<String, String>,
    /// One for each `#if` that is open, with whether its `#else` has been met.
    open: Vec<(Branch, bool)>,
}

impl Conditions {
    pub(crate) fn new(defines: Vec<(String, String)>) -> Self {
        Self { defines: defines.into_iter().collect(), open: Vec::new() }
    }

    pub(crate) fn is_active(&self) -> bool {
        self.open.last().is_none_or(|&(branch, _)| branch == Branch::Taken)
    }

    pub(crate) fn apply(&mut self, directive: &str, rest: &str) -> Result<(), String> {
        match directive {
            "if" | "ifdef" | "ifndef" => {
                let branch =
                    if self.is_active() { self.branch(directive, rest)? } else { Branch::Done };
                self.open.push((branch, false));
            }
            "elif" | "else" => {
                let branch = match self.open.pop() {
                    Some((_, true)) => return Err(format!("#{directive} after #else")),
                    Some((Branch::Pending, _)) => self.branch(directive, rest)?,
                    _ => Branch::Done,
                };
                self.open.push((branch, directive == "else"));
            }
            "endif" => _ = self.open.pop(),
            _ if !self.is_active() => {}
            "define" => {
                let (name, value) = rest.split_once(char::is_whitespace).unwrap_or((rest, "1"));
                let value = self.substitute(value.trim(), MAX_VALUE_LEN);
                let value = value.ok_or("a define's value can be at most 4,096 bytes")?;
                self.defines.insert(checked(name)?.into(), value);
            }
            "undef" => _ = self.defines.remove(checked(rest)?),
            "error" => return Err(format!("#error {rest}")),
            _ => return Err(format!("#{directive} is not a directive that WGSL can have here")),
        }
        Ok(())
    }

    /// The text with each define's value in place of its name, unless that passes `max` bytes.
    pub(crate) fn substitute(&self, mut text: &str, max: usize) -> Option<String> {
        let mut replaced = String::new();
        while let Some(first) = text.chars().next() {
            let end = text.find(|c| is_in_a_name(c) != is_in_a_name(first)).unwrap_or(text.len());
            let (word, rest) = text.split_at(end);
            replaced += self.defines.get(word).map_or(word, String::as_str);
            if replaced.len() > max {
                return None;
            }
            text = rest;
        }
        Some(replaced)
    }

    fn branch(&self, directive: &str, rest: &str) -> Result<Branch, String> {
        let holds = match directive {
            "ifdef" | "ifndef" => {
                self.defines.contains_key(checked(rest)?) == (directive == "ifdef")
            }
            "else" if rest.is_empty() => true,
            "else" => return Err("nothing can follow #else; write #elif".into()),
            _ => {
                let all = |terms: &str| {
                    terms.split("&&").try_fold(true, |all, term| Some(self.holds(term)? && all))
                };
                let any = rest.split("||").try_fold(false, |any, terms| Some(all(terms)? || any));
                any.ok_or("a condition is whole numbers, names and defined(NAME), with !, comparisons, && and ||")?
            }
        };
        Ok(if holds { Branch::Taken } else { Branch::Pending })
    }

    fn holds(&self, term: &str) -> Option<bool> {
        let split = |operator| term.split_once(operator).map(|sides| (operator, sides));
        let Some((operator, (left, right))) =
            ["==", "!=", "<=", ">=", "<", ">"].into_iter().find_map(split)
        else {
            return Some(self.value(term)? != 0);
        };
        let order = self.value(left)?.cmp(&self.value(right)?);
        Some(match operator {
            "==" => order.is_eq(),
            "!=" => order.is_ne(),
            "<=" => order.is_le(),
            ">=" => order.is_ge(),
            "<" => order.is_lt(),
            _ => order.is_gt(),
        })
    }

    /// As in C, a name that is not defined counts as 0.
    fn value(&self, text: &str) -> Option<i64> {
        let (is_negated, text) =
            text.trim().strip_prefix('!').map_or((false, text.trim()), |rest| (true, rest.trim()));
        let tested = text.strip_prefix("defined").filter(|rest| rest.starts_with(['(', ' ']));
        let value = match (tested, self.defines.get(text).map_or(text, String::as_str)) {
            (Some(name), _) => {
                self.defines.contains_key(checked(name.trim_matches(['(', ')', ' '])).ok()?).into()
            }
            (_, "true") => 1,
            (_, "false") => 0,
            _ if is_name(text) && !self.defines.contains_key(text) => 0,
            (_, number) => number.trim_end_matches(['u', 'i']).parse().ok()?,
        };
        Some(if is_negated { (value == 0).into() } else { value })
    }
}

fn checked(name: &str) -> Result<&str, String> {
    is_name(name).then_some(name).ok_or_else(|| format!("\"{name}\" is not a name"))
}
