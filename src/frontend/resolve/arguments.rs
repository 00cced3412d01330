//! A function with no parameters that only reads the length and the elements of its `arguments`.
//!
//! ```js
//! function last() { return arguments[arguments.length - 1]; }
//! ```
//!
//! It gets an array of them, which is cheaper to make and which the optimizer can see through. `ArgumentsForKey`
//! makes the object after all, at the first key that names no element.

use oxc_ast::ast::Expression;
use oxc_span::GetSpan;
use rustc_hash::FxHashMap;

use super::Resolver;
use crate::frontend::scopes::{FunctionId, ScopeId, VariableId};

#[derive(Default)]
pub(super) struct ArgumentUses<'a> {
    /// The functions whose parameters and kind would allow it.
    pub candidates: Vec<FunctionId>,
    /// Each name whose length or element is read, and not called or deleted.
    reads: Vec<(&'a str, ScopeId)>,
    /// Each name that is declared with `= arguments`, outside any loop.
    pub aliases: Vec<(&'a str, ScopeId)>,
    /// Where the callee or the operand of `delete` that is about to be visited is.
    not_a_read: oxc_span::Span,
}

impl<'a> Resolver<'a> {
    pub(super) fn note_reference_use(&mut self, expression: &Expression<'a>) {
        self.argument_uses.not_a_read = expression.span();
    }

    pub(super) fn note_if_read(&mut self, expression: &Expression<'a>) {
        let object = match expression {
            _ if expression.span() == self.argument_uses.not_a_read => return,
            Expression::ComputedMemberExpression(element) if !element.optional => &element.object,
            Expression::StaticMemberExpression(property) if property.property.name == "length" => {
                &property.object
            }
            _ => return,
        };
        if let Expression::Identifier(name) = object {
            self.argument_uses.reads.push((name.name.as_str(), self.scope()));
        }
    }

    /// The uses must have been resolved.
    pub(super) fn choose_argument_arrays(&mut self, writes: &FxHashMap<VariableId, usize>) {
        let (out, ArgumentUses { candidates, reads, aliases, .. }) = (&mut self.out, &self.argument_uses);
        let mut read_counts: FxHashMap<VariableId, u32> = FxHashMap::default();
        for variable in reads.iter().filter_map(|&(name, scope)| out.lookup(scope, name)) {
            *read_counts.entry(variable).or_default() += 1;
        }
        let mut alias_of = FxHashMap::default();
        for &(name, scope) in aliases {
            let body = out.functions[out.scopes[scope].function].body;
            let alias =
                out.lookup(scope, name).filter(|alias| out.scopes[body].names.get(name) == Some(alias));
            alias_of.extend(out.lookup(scope, "arguments").zip(alias.filter(|alias| writes[alias] == 1)));
        }
        for &function in candidates {
            let Some(arguments) = out.functions[function].arguments else { continue };
            let has_one_use = out.variables[arguments].uses == 1;
            let holder = alias_of.get(&arguments).copied().filter(|_| has_one_use).unwrap_or(arguments);
            let variable = &out.variables[holder];
            let is_local = variable.owner == function && !variable.shared && !variable.checked;
            if is_local && read_counts.get(&holder) == Some(&variable.uses) {
                out.functions[function].argument_array = Some(holder);
            }
        }
    }
}
