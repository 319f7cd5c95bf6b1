//! PPTX.

use super::prose::{self, Prose};
use super::{Link, Package, target_of, targets};
use crate::extraction::{Extraction, Parsed};
use crate::markup::Node;

pub(super) fn read(package: &mut Package<'_, '_>, main: &str, out: &mut Extraction) -> Parsed {
    let links = package.links(main, out)?;
    let mut slides = Vec::new();
    package.archive.walk(main, out, |node, _| {
        if let Node::Open("sldId", tag) = node {
            slides.extend(tag.get_prefixed("id").and_then(|id| target_of(&links, &id)));
        }
    })?;
    for slide in slides {
        prose::write(package.archive, slide, Prose::default(), out)?;
        let links = package.links(slide, out)?;
        for layout in write_templates(package, &links, "slideLayout", out)? {
            write_templates(package, &layout, "slideMaster", out)?;
        }
        package.read_attached(links, out)?;
    }
    package.read_attached(links, out)
}

/// Writes the text that a template puts on its slides, once. Returns the links of each that was new.
fn write_templates(
    package: &mut Package<'_, '_>,
    links: &[Link],
    kind: &str,
    out: &mut Extraction,
) -> Parsed<Vec<Vec<Link>>> {
    let mut further = Vec::new();
    for template in targets(links, kind) {
        if package.visited.insert(template.to_owned()) {
            prose::write(package.archive, template, Prose { is_template: true, ..Prose::default() }, out)?;
            further.push(package.links(template, out)?);
        }
    }
    Ok(further)
}
