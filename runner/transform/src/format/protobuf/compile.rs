//! From `.proto` files to a plan.
//!
//! Types are found by name among all the files, and imports are not followed. A schema thus works
//! without the files that only define its options, which producers often do not register.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use prost::Message as _;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto};
use weirgate_engine::Schema;

use super::known::{self, Known};
use super::{Count, Field, Kind, Message, MessageId, Protobuf, Scalar, Symbols};
use crate::format::plan::full_name;
use crate::format::writer::{label, quoted};

/// Descriptors are dense: two of their bytes can parse to hundreds.
const MAX_DESCRIPTOR_BYTES: usize = 256 << 10;

pub fn compile(schema: &Schema, message: Option<&str>) -> Result<Protobuf, String> {
    if schema.texts().filter_map(|text| Some(descriptor(text)?.len())).sum::<usize>() > MAX_DESCRIPTOR_BYTES {
        return Err(format!("its descriptors have over {MAX_DESCRIPTOR_BYTES} bytes"));
    }
    let others = known::DEFINITIONS.into_iter().chain(schema.references.iter().map(|(_, text)| text.as_str()));
    let (others, main) = (others.map(parse).collect::<Result<Vec<_>, _>>()?, parse(&schema.text)?);
    let mut compiler = Compiler::default();
    for file in others.iter().chain([&main]) {
        compiler.declare(file.package(), &file.message_type, &file.enum_type, file.syntax() == "proto3")?;
    }
    let top = compiler.outline(main.package(), &main.message_type)?;
    let default = match message.map(|name| compiler.resolve(main.package(), name)).transpose()? {
        Some(Kind::Message(id)) if !top.is_empty() => id,
        None if let Some(first) = top.first() => *first,
        _ => return Err("it defines no such message".to_owned()),
    };
    while let Some(pending) = compiler.pending.pop() {
        compiler.fill(pending)?;
    }
    compiler.check_maps(default)?;
    Ok(Protobuf { messages: compiler.messages, enums: compiler.enums, top, default })
}

/// Some clients register a descriptor in Base64, and some registries hand that back as it came.
fn descriptor(text: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(text).ok()
}

fn parse(text: &str) -> Result<FileDescriptorProto, String> {
    let file = match descriptor(text) {
        Some(bytes) => {
            FileDescriptorProto::decode(&*bytes).map_err(|error| format!("it is no descriptor ({error})"))?
        }
        None => protox_parse::parse("schema.proto", text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or(text);
            format!("{error}, in line {}", before.split('\n').count())
        })?,
    };
    match file.syntax() {
        "" | "proto2" | "proto3" => Ok(file),
        _ => Err("it is written in an edition; only proto2 and proto3 are read".to_owned()),
    }
}

#[derive(Clone, Copy)]
enum Declared<'a> {
    Message {
        descriptor: &'a DescriptorProto,
        is_proto3: bool,
    },
    Enum(&'a EnumDescriptorProto),
    /// It is in use, and has its place in the plan.
    Placed(Kind),
}

/// A message that has its place, and no fields yet.
struct Pending<'a> {
    id: MessageId,
    name: String,
    descriptor: &'a DescriptorProto,
    is_proto3: bool,
}

#[derive(Default)]
struct Compiler<'a> {
    declared: HashMap<String, Declared<'a>>,
    pending: Vec<Pending<'a>>,
    messages: Vec<Message>,
    enums: Vec<Symbols>,
}

impl<'a> Compiler<'a> {
    fn declare(
        &mut self,
        scope: &str,
        messages: &'a [DescriptorProto],
        enums: &'a [EnumDescriptorProto],
        is_proto3: bool,
    ) -> Result<(), String> {
        for descriptor in enums {
            self.declared.entry(full_name(scope, descriptor.name())?).or_insert(Declared::Enum(descriptor));
        }
        for descriptor in messages {
            let name = full_name(scope, descriptor.name())?;
            self.declare(&name, &descriptor.nested_type, &descriptor.enum_type, is_proto3)?;
            self.declared.entry(name).or_insert(Declared::Message { descriptor, is_proto3 });
        }
        Ok(())
    }

    /// Places the messages that a record's indexes can pick.
    fn outline(&mut self, scope: &str, messages: &[DescriptorProto]) -> Result<Vec<MessageId>, String> {
        let place = |descriptor: &DescriptorProto| {
            let name = full_name(scope, descriptor.name())?;
            let Some(Kind::Message(id)) = self.place(&name) else { return Err(format!("{name} is defined twice")) };
            self.messages[id].nested = self.outline(&name, &descriptor.nested_type)?;
            Ok(id)
        };
        messages.iter().map(place).collect()
    }

    /// Looks in the scope, then in each one around it.
    fn resolve(&mut self, scope: &str, name: &str) -> Result<Kind, String> {
        let (scope, name) = name.strip_prefix('.').map_or((scope, name), |absolute| ("", absolute));
        let outer = scope.rmatch_indices('.').map(|(dot, _)| &scope[..dot]);
        for scope in [scope].into_iter().chain(outer).chain([""]) {
            if let Some(kind) = self.place(&full_name(scope, name)?) {
                return Ok(kind);
            }
        }
        Err(format!("neither it nor its references define the type {name}"))
    }

    fn place(&mut self, name: &str) -> Option<Kind> {
        let declared = self.declared.get_mut(name)?;
        let kind = match *declared {
            Declared::Placed(kind) => kind,
            Declared::Enum(descriptor) => {
                self.enums.push(symbols(name, descriptor));
                Kind::Scalar(Scalar::Enum(self.enums.len() - 1))
            }
            Declared::Message { descriptor, is_proto3 } => {
                let id = self.messages.len();
                self.messages.push(Message::default());
                self.pending.push(Pending { id, name: name.to_owned(), descriptor, is_proto3 });
                Kind::Message(id)
            }
        };
        *declared = Declared::Placed(kind);
        Some(kind)
    }

    fn fill(&mut self, Pending { id, name, descriptor, is_proto3 }: Pending<'a>) -> Result<(), String> {
        let oneofs = descriptor.oneof_decl.len();
        let mut fields = Vec::new();
        for field in &descriptor.field {
            let kind = self.kind(&name, field)?;
            let oneof = field.oneof_index.and_then(|index| usize::try_from(index).ok()).filter(|index| *index < oneofs);
            let count = match oneof {
                _ if field.label() == Label::Repeated => Count::Repeated,
                _ if field.proto3_optional() => Count::Optional,
                Some(oneof) => Count::OneOf(oneof),
                None if is_proto3 && !matches!(kind, Kind::Message(_) | Kind::Group(_)) => Count::Implicit,
                None => Count::Optional,
            };
            fields.push(Field { number: field.number().unsigned_abs(), label: label(field.name()), kind, count });
        }
        fields.sort_by_key(|field| field.number);
        let message = &mut self.messages[id];
        message.oneofs = fields
            .iter()
            .filter_map(|field| if let Count::OneOf(oneof) = field.count { Some(oneof + 1) } else { None })
            .max()
            .unwrap_or(0);
        (message.fields, message.is_map_entry, message.known) = (fields, is_map_entry(descriptor), Known::named(&name));
        Ok(())
    }

    fn kind(&mut self, scope: &str, field: &FieldDescriptorProto) -> Result<Kind, String> {
        // Parsed text does not yet say whether a name is of a message or of an enum.
        let scalar = match field.r#type.map_or(Type::Message, |_| field.r#type()) {
            Type::Message | Type::Enum => return self.resolve(scope, field.type_name()),
            Type::Group => {
                let kind = self.resolve(scope, field.type_name())?;
                return Ok(if let Kind::Message(id) = kind { Kind::Group(id) } else { kind });
            }
            Type::String => return Ok(Kind::String),
            Type::Bytes => return Ok(Kind::Bytes),
            Type::Bool => Scalar::Bool,
            Type::Int32 => Scalar::Int32,
            Type::Int64 => Scalar::Int64,
            Type::Uint32 => Scalar::Uint32,
            Type::Uint64 => Scalar::Uint64,
            Type::Sint32 => Scalar::Sint32,
            Type::Sint64 => Scalar::Sint64,
            Type::Fixed32 => Scalar::Fixed32,
            Type::Fixed64 => Scalar::Fixed64,
            Type::Sfixed32 => Scalar::Sfixed32,
            Type::Sfixed64 => Scalar::Sfixed64,
            Type::Float => Scalar::Float,
            Type::Double => Scalar::Double,
        };
        Ok(Kind::Scalar(scalar))
    }

    /// A map's entry is written as a member of an object, which is valid JSON only within its map.
    fn check_maps(&self, default: MessageId) -> Result<(), String> {
        let is_sound = |message: &Message| {
            let has_key_and_value = match &message.fields[..] {
                [key, value] if key.count != Count::Repeated && value.count != Count::Repeated => match key.kind {
                    Kind::Scalar(Scalar::Float | Scalar::Double | Scalar::Enum(_)) => false,
                    kind => matches!(kind, Kind::Scalar(_) | Kind::String),
                },
                _ => false,
            };
            let holds_stray_entry = |field: &Field| match field.kind {
                Kind::Message(id) => self.messages[id].is_map_entry && field.count != Count::Repeated,
                Kind::Group(id) => self.messages[id].is_map_entry,
                _ => false,
            };
            (has_key_and_value || !message.is_map_entry) && !message.fields.iter().any(holds_stray_entry)
        };
        let all_sound = !self.messages[default].is_map_entry && self.messages.iter().all(is_sound);
        if all_sound { Ok(()) } else { Err("a map in it is malformed".to_owned()) }
    }
}

fn symbols(name: &str, descriptor: &EnumDescriptorProto) -> Symbols {
    let json = |symbol| if name == known::NULL_VALUE { b"null"[..].into() } else { quoted(symbol) };
    let mut symbols: Symbols = descriptor.value.iter().map(|value| (value.number(), json(value.name()))).collect();
    // Of several names for one number, the first counts.
    symbols.sort_by_key(|(number, _)| *number);
    symbols.dedup_by_key(|(number, _)| *number);
    symbols
}

/// Confluent's registry spells a map out as a message with this option, which the parser leaves as text.
fn is_map_entry(descriptor: &DescriptorProto) -> bool {
    descriptor.options.as_ref().is_some_and(|options| {
        let mut spelled = options.uninterpreted_option.iter().filter(|option| option.identifier_value() == "true");
        options.map_entry() || spelled.any(|option| matches!(&option.name[..], [only] if only.name_part == "map_entry"))
    })
}
