//! DOCX.

use super::numbering::Numbering;
use super::prose::{self, Prose};
use super::{Package, targets};
use crate::extraction::{Extraction, Parsed};

pub(super) fn read(package: &mut Package<'_, '_>, main: &str, out: &mut Extraction) -> Parsed {
    let links = package.links(main, out)?;
    let numbering = Numbering::read(package.archive, targets(&links, "numbering").next().unwrap_or_default(), out)?;
    prose::write(package.archive, main, Prose { numbering, is_template: false }, out)?;
    package.read_attached(links, out)
}
