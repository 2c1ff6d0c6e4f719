//! The limits on XML, and the search for the tag that exceeds one.
//!
//! The parser enforces the limits, but reports them without a position. So the text is scanned for the tag after the
//! parser has refused the file. The scan only chooses the place that the error shows.

use specline_source::MAX_NESTING;

/// The limit for one element. The parser compares each attribute with all before it, which takes quadratic time.
pub(crate) const MOST_ATTRIBUTES: u32 = 100;
/// The limit for the whole file. The parser searches the namespaces in scope for every element.
pub(crate) const MOST_NAMESPACES: u32 = 100;

/// The offset of the first tag that is nested too deeply.
pub(crate) fn too_deep(text: &str) -> Option<usize> {
    let mut open = 0_usize;
    for (start, markup) in tags(text) {
        if markup.starts_with("</") {
            open = open.saturating_sub(1);
        } else if open == MAX_NESTING {
            return Some(start);
        } else if !markup.ends_with('/') {
            open += 1;
        }
    }
    None
}

/// The offset of the first tag that has too many attributes.
pub(crate) fn too_many_attributes(text: &str) -> Option<usize> {
    tags(text).find(|(_, markup)| markup.matches('=').count() > MOST_ATTRIBUTES as usize).map(|(start, _)| start)
}

/// The offset of the tag with the first namespace declaration beyond the limit. The parser also counts inherited
/// namespaces, so there may be no such tag. The last tag with a declaration is taken then.
pub(crate) fn too_many_namespaces(text: &str) -> Option<usize> {
    let declarations = tags(text).flat_map(|(start, markup)| vec![start; markup.matches("xmlns").count()]);
    declarations.take(MOST_NAMESPACES as usize + 1).last()
}

/// The offset and the markup of each opening and closing tag. The markup has no attribute values and no closing `>`, so
/// that of `<do name="a>b"/>` is `<do name=/`.
fn tags(text: &str) -> impl Iterator<Item = (usize, String)> {
    const NOT_TAGS: [(&str, &str); 4] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>"), ("<!", ">")];
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position + text[position..].find('<')?;
            let rest = &text[start..];
            if let Some((_, closing)) = NOT_TAGS.iter().find(|(opening, _)| rest.starts_with(opening)) {
                position = start + rest.find(closing)?;
                continue;
            }
            let mut markup = String::new();
            position = start;
            loop {
                let length = text[position..].find(['"', '\'', '>'])?;
                markup.push_str(&text[position..position + length]);
                let delimiter = char::from(text.as_bytes()[position + length]);
                position += length + 1;
                if delimiter == '>' {
                    return Some((start, markup));
                }
                position += text[position..].find(delimiter)? + 1;
            }
        }
    })
}
