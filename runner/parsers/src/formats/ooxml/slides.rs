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
        write_templates(package, &links, &["slideLayout", "slideMaster"], out)?;
        package.read_attached(links, out)?;
    }
    package.read_attached(links, out)
}

/// Writes what a slide's layout, and then its master, put on their slides. Each is written once.
fn write_templates(package: &mut Package<'_, '_>, links: &[Link], kinds: &[&str], out: &mut Extraction) -> Parsed {
    let [kind, further_kinds @ ..] = kinds else { return Ok(()) };
    for template in targets(links, kind) {
        if package.visited.insert(template.to_owned()) {
            prose::write(package.archive, template, Prose { is_template: true, ..Prose::default() }, out)?;
            let links = package.links(template, out)?;
            write_templates(package, &links, further_kinds, out)?;
            package.read_attached(links, out)?;
        }
    }
    Ok(())
}
