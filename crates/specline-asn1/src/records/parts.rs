//! Prints a value in BER part by part, as the decoder comes to each.

use super::Printer;
use super::shortcuts::Shortcut;
use crate::ber::{self, Step};
use crate::{Component, Encoding, Extent, Kind, Members, TypeId, Value, Violation, json};

/// What a `SEQUENCE` or a list is written with.
struct Brackets {
    opening: u8,
    closing: u8,
}

const BRACES: Brackets = Brackets { opening: b'{', closing: b'}' };

impl<'a> Printer<'a> {
    /// Prints and checks the value of `ty` whose element the decoder has found.
    #[inline(always)]
    pub(super) fn part(&mut self, ty: TypeId) -> Step<()> {
        let offset = self.decoder.cursor.window.offset();
        self.decoder.enter_tags(ty)?;
        let shortcut = &self.shortcuts[ty];
        if !self.simple_value(shortcut) {
            self.structure(ty, shortcut, offset)?;
        }
        self.decoder.leave_tags(ty)
    }

    /// Prints a number or a string straight from its octets, if it has the usual form and is sure to conform.
    #[inline(always)]
    fn simple_value(&mut self, shortcut: &Shortcut) -> bool {
        let Some(contents) = self.decoder.cursor.primitive() else { return false };
        let size = contents.len() as i64;
        match shortcut {
            Shortcut::Integer(numbers) => match ber::small_integer(contents) {
                Some(number) if numbers.contains(&number) => {
                    self.text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                }
                _ => return false,
            },
            Shortcut::Octets(sizes) if sizes.contains(&size) => json::write_octets(contents, &mut self.text),
            Shortcut::Text(kind, sizes) if sizes.contains(&size) => match str::from_utf8(contents) {
                Ok(text) if text.chars().all(|c| c.is_ascii() && kind.has(c)) => {
                    json::write_string(text, &mut self.text);
                }
                _ => return false,
            },
            _ => return false,
        }
        let length = self.decoder.cursor.header.length + contents.len();
        self.decoder.cursor.window.advance(length);
        true
    }

    #[inline(never)]
    fn structure(&mut self, ty: TypeId, shortcut: &Shortcut, offset: usize) -> Step<()> {
        match (shortcut, self.schema.kind(ty)) {
            (Shortcut::Members(labels), Kind::Record { components, .. }) => self.sequence(ty, components, labels),
            (Shortcut::Members(labels), Kind::Choice(alternatives)) => {
                let Some(index) = self.decoder.alternative(ty, alternatives)? else {
                    return self.whole(ty, offset);
                };
                let is_json = self.format.notation.is_none();
                if is_json {
                    self.text.push(BRACES.opening);
                }
                self.text.extend_from_slice(&labels[index]);
                self.member(&alternatives.items[index])?;
                if is_json {
                    self.text.push(BRACES.closing);
                }
                Ok(())
            }
            (Shortcut::List(sizes), &Kind::List { element, .. }) => {
                let count = self.list(element)?;
                if !sizes.contains(&(count as i64)) {
                    self.check_size(ty, count, offset);
                }
                Ok(())
            }
            _ => self.whole(ty, offset),
        }
    }

    /// Builds the value of a part, and prints and checks that.
    #[inline(never)]
    fn whole(&mut self, ty: TypeId, offset: usize) -> Step<()> {
        let value = self.decoder.value_inside_tags(ty)?;
        let value = self.canonical(ty, value)?;
        self.value(ty, &value, offset);
        Ok(())
    }

    fn canonical(&mut self, ty: TypeId, value: Value) -> Step<Value> {
        Ok(self.schema.decoded(Encoding::Ber, ty, value, &mut self.decoder.passed_over)?)
    }

    #[inline(always)]
    fn member(&mut self, member: &'a Component) -> Step<()> {
        self.path.push(&member.name);
        self.part(member.ty)?;
        self.path.pop();
        Ok(())
    }

    #[inline]
    fn sequence(&mut self, ty: TypeId, components: &'a Members<Component>, labels: &[Vec<u8>]) -> Step<()> {
        let mut sequence = self.decoder.enter_sequence(ty, components)?;
        let mut is_first = true;
        self.text.push(BRACES.opening);
        while let Some(index) = self.decoder.next_component(&mut sequence)? {
            let component = &components.items[index];
            if let Some(default) = self.schema.default_of(component) {
                is_first &= !self.component_unless_default(component, default, &labels[index], is_first)?;
                continue;
            }
            self.separate(is_first);
            self.text.extend_from_slice(&labels[index]);
            self.member(component)?;
            is_first = false;
        }
        self.close(BRACES);
        Ok(())
    }

    /// Prints a component that has a default, and returns true, unless it has that value.
    #[inline(never)]
    fn component_unless_default(
        &mut self,
        component: &'a Component,
        default: &Value,
        label: &[u8],
        is_first: bool,
    ) -> Step<bool> {
        let offset = self.decoder.cursor.window.offset();
        let value = self.decoder.value(component.ty)?;
        let value = self.canonical(component.ty, value)?;
        if value == *default {
            return Ok(false);
        }
        self.separate(is_first);
        self.text.extend_from_slice(label);
        self.path.push(&component.name);
        self.value(component.ty, &value, offset);
        self.path.pop();
        Ok(true)
    }

    /// Prints a `SEQUENCE OF`, and gives the number of its elements.
    #[inline]
    fn list(&mut self, element: TypeId) -> Step<usize> {
        let brackets = if self.format.notation.is_some() { BRACES } else { Brackets { opening: b'[', closing: b']' } };
        let mut count = 0;
        self.decoder.cursor.enter()?;
        self.text.push(brackets.opening);
        while self.decoder.cursor.next()? {
            self.separate(count == 0);
            self.part(element)?;
            self.after_element()?;
            count += 1;
        }
        self.close(brackets);
        Ok(count)
    }

    /// Reports a list if its size is wrong. Its elements are gone by now, so the message cannot show them.
    #[cold]
    fn check_size(&mut self, ty: TypeId, count: usize, offset: usize) {
        let schema = self.schema;
        let permits = |rule| schema.sizes_of(rule, Extent::Received).contains(&count.into());
        if let Some(broken) = schema.constraints(ty).find(|constraint| !permits(&constraint.rule)) {
            self.report(offset, Violation::outside(&format!("a list of size {count}"), broken));
        }
    }

    /// Writes what stands before a component or an element.
    #[inline(always)]
    fn separate(&mut self, is_first: bool) {
        if !is_first {
            self.text.push(b',');
        }
        if self.format.notation.is_some() {
            self.text.push(b' ');
        }
    }

    #[inline(always)]
    fn close(&mut self, brackets: Brackets) {
        if self.format.notation.is_some() {
            self.text.push(b' ');
        }
        self.text.push(brackets.closing);
    }
}
