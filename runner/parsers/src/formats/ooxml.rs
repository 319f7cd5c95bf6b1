//! Office Open XML: a package of parts that point at each other.

mod numbering;
mod prose;
mod slides;
mod word;
mod workbook;

use std::collections::HashSet;

use super::zip::Archive;
use crate::extraction::{Entry, Extraction, Parsed};
use crate::fields;
use crate::markup::{Leaves, Node};

pub(super) struct Package<'p, 'a> {
    archive: &'p Archive<'a>,
    main: String,
    root_links: Vec<Link>,
    /// A part that many others point at is read once.
    visited: HashSet<String>,
}

/// A relationship from one part to another.
struct Link {
    id: String,
    /// The last word of its type, which both editions of the standard share.
    kind: String,
    /// A part's name or, if the link leads outside, a URL.
    target: String,
}

impl<'p, 'a> Package<'p, 'a> {
    pub fn open(archive: &'p Archive<'a>, out: &mut Extraction) -> Parsed<Option<Self>> {
        if archive.find("[Content_Types].xml").is_none() {
            return Ok(None);
        }
        let root_links = links(archive, "", out)?;
        let main = targets(&root_links, "officeDocument").next().map(str::to_owned);
        Ok(main.map(|main| Self { archive, main, root_links, visited: HashSet::new() }))
    }

    pub fn read(mut self, out: &mut Extraction) -> Parsed {
        let media_type = self.media_type(out)?;
        out.fields().set(fields::CONTENT_TYPE, &media_type);
        self.describe(out)?;
        out.write_title();
        let main = self.main.clone();
        let is = |words: [&str; 2]| main.ends_with(".xml") && words.iter().any(|word| media_type.contains(word));
        if is(["wordprocessingml", "ms-word"]) {
            word::read(&mut self, &main, out)?;
        } else if is(["spreadsheetml", "ms-excel"]) {
            workbook::read(&mut self, &main, out)?;
        } else if is(["presentationml", "ms-powerpoint"]) {
            slides::read(&mut self, &main, out)?;
        } else {
            return super::unparsed(&media_type, out);
        }
        for thumbnail in targets(&self.root_links, "thumbnail").filter_map(|name| self.archive.find(name)) {
            let contents = self.archive.unpack(thumbnail, out);
            out.write_line(&thumbnail.name);
            out.embed(Entry::named(&thumbnail.name), contents)?;
        }
        Ok(())
    }

    fn media_type(&self, out: &mut Extraction) -> Parsed<String> {
        let (mut of_part, mut of_extension) = (None, None);
        self.archive.walk("[Content_Types].xml", out, |node, _| {
            let Node::Open(_, tag) = node else { return };
            if tag.get("PartName").is_some_and(|name| name.trim_start_matches('/').eq_ignore_ascii_case(&self.main)) {
                of_part = tag.get("ContentType").map(String::from);
            } else if tag.get("Extension").is_some_and(|extension| self.main.ends_with(&*extension)) {
                of_extension = tag.get("ContentType").map(String::from);
            }
        })?;
        let of_main = of_part.or(of_extension).unwrap_or_default().to_ascii_lowercase();
        Ok(match of_main.split_once(".main") {
            Some((stem, _)) if stem.ends_with("macroenabled") => format!("{stem}.12"),
            Some((stem, _)) => stem.to_owned(),
            None => "application/x-tika-ooxml".to_owned(),
        })
    }

    fn describe(&self, out: &mut Extraction) -> Parsed {
        for link in self.root_links.iter().filter(|link| link.kind.to_ascii_lowercase().ends_with("properties")) {
            let (mut leaves, mut custom) = (Leaves::default(), None);
            self.archive.walk(&link.target, out, |node, out| {
                if let Node::Open("property", tag) = node {
                    custom = tag.get("name").map(|name| format!("custom:{name}"));
                }
                let Some((element, value)) = leaves.follow(node) else { return };
                let names = custom.as_deref().map_or_else(|| fields_of_property(element), |name| vec![name]);
                names.iter().for_each(|name| out.fields().add(name, value));
            })?;
        }
        Ok(())
    }

    fn links(&self, part: &str, out: &mut Extraction) -> Parsed<Vec<Link>> {
        links(self.archive, part, out)
    }

    /// Reads what any kind of part may point at: notes, comments, drawings, charts and embedded files.
    fn read_attached(&mut self, mut links: Vec<Link>, out: &mut Extraction) -> Parsed {
        // Tika's order, which gives embedded documents their ids.
        links.sort_by_key(|link| link.kind != "image");
        let mut queue = std::collections::VecDeque::from(links);
        while let Some(Link { kind, target, .. }) = queue.pop_front() {
            let Some(file) = self.archive.find(&target) else { continue };
            match kind.as_str() {
                "header" | "footer" | "footnotes" | "endnotes" | "comments" | "threadedComment" | "notesSlide"
                | "drawing" | "chart" | "chartUserShapes" | "diagramData" | "glossaryDocument" | "commentAuthors"
                | "handoutMaster"
                    if self.visited.insert(target.clone()) =>
                {
                    prose::write(self.archive, &target, prose::Prose::default(), out)?;
                    queue.extend(self.links(&target, out)?);
                }
                "image" | "oleObject" | "package" | "audio" | "video" | "media" | "aFChunk"
                    if self.visited.insert(target.clone()) =>
                {
                    let contents = self.archive.unpack(file, out);
                    out.write_line(target.rsplit('/').next().unwrap_or_default());
                    super::ole::embed(Entry::named(&target), contents, out)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn fields_of_property(element: &str) -> Vec<&'static str> {
    match element {
        "keywords" => vec![fields::KEYWORD, fields::SUBJECT],
        "lastModifiedBy" => vec![fields::LAST_AUTHOR],
        "revision" => vec!["cp:revision"],
        "category" => vec!["cp:category"],
        "Application" => vec![fields::APPLICATION],
        "Company" => vec![fields::COMPANY],
        "Manager" => vec!["extended-properties:Manager"],
        "Pages" => vec![fields::PAGE_COUNT, fields::PAGES],
        "Slides" => vec!["meta:slide-count", fields::PAGES],
        "Words" => vec![fields::WORD_COUNT],
        "Characters" => vec![fields::CHARACTER_COUNT],
        other => Vec::from_iter(fields::dublin_core(other)),
    }
}

fn links(archive: &Archive<'_>, part: &str, out: &mut Extraction) -> Parsed<Vec<Link>> {
    let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    let mut links = Vec::new();
    archive.walk(&format!("{folder}_rels/{name}.rels"), out, |node, _| {
        let Node::Open("Relationship", tag) = node else { return };
        let get = |name| tag.get(name).unwrap_or_default().into_owned();
        let target = if get("TargetMode") == "External" { get("Target") } else { resolve(folder, &get("Target")) };
        links.push(Link { id: get("Id"), kind: get("Type").rsplit('/').next().unwrap_or_default().into(), target });
    })?;
    Ok(links)
}

fn resolve(folder: &str, target: &str) -> String {
    let base = if target.starts_with('/') { "" } else { folder };
    let mut path = Vec::new();
    for step in base.split('/').chain(target.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            name => path.push(name),
        }
    }
    path.join("/")
}

fn targets<'l>(links: &'l [Link], kind: &'l str) -> impl Iterator<Item = &'l str> {
    links.iter().filter(move |link| link.kind == kind).map(|link| link.target.as_str())
}

fn target_of<'l>(links: &'l [Link], id: &str) -> Option<&'l str> {
    links.iter().find(|link| link.id == id).map(|link| link.target.as_str())
}
