"""Serializes values with Confluent's own serializers, which also register the schemas.

Reads one job as JSON from standard input. Prints each value's bytes and headers, in Base64.
"""

import base64
import importlib
import json
import re
import sys
import tempfile
import uuid
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any, cast

from confluent_kafka import schema_registry as confluent
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc  # type: ignore[import-untyped]

Json = dict[str, Any]
Serialize = Callable[[Any, SerializationContext], bytes | None]


def revive(value: Json) -> Any:
    """Gives the Avro values that JSON has no way to write."""
    if "$decimal" in value:
        return Decimal(value["$decimal"])
    if "$bytes" in value:
        return bytes(value["$bytes"])
    return value


def in_header(payload: bytes, context: SerializationContext, schema_id: Any) -> bytes:
    """The registry gives out no GUIDs, so the schema's number stands in for one."""
    schema_id.guid = uuid.UUID(int=schema_id.id)
    return confluent.header_schema_id_serializer(payload, context, schema_id)


def with_references(job: Json, client: confluent.SchemaRegistryClient, kind: str) -> confluent.Schema:
    """Registers the references as a chain, in which each refers to the one before."""
    references: list[confluent.SchemaReference] = []
    for name, text in job["references"]:
        subject = f"{job['topic']}-{uuid.uuid4()}"
        client.register_schema(subject, confluent.Schema(text, kind, references))
        references = [confluent.SchemaReference(name, subject, 1)]
    return confluent.Schema(job["schema"], kind, references)


def message_class(job: Json) -> Any:
    """Compiles the files. What else they import comes from the installed packages."""
    files = {**dict(job["references"]), "main.proto": job["schema"]}
    installed = FileDescriptorSet()
    for name in set(re.findall(r'import "(.*?)"', "".join(files.values()))) - files.keys():
        module = name.removesuffix(".proto").replace("confluent/", "confluent_kafka/schema_registry/confluent/")
        importlib.import_module(module.replace("/", ".") + "_pb2").DESCRIPTOR.CopyToProto(installed.file.add())
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        Path(folder, "in").write_bytes(installed.SerializeToString())
        options = [f"-I{folder}", f"--descriptor_set_in={folder}/in", f"-o{folder}/out", "--include_imports"]
        if protoc.main(["protoc", *options, "main.proto"]) != 0:
            sys.exit("the schema does not compile")
        compiled = FileDescriptorSet.FromString(Path(folder, "out").read_bytes())
    pool = descriptor_pool.DescriptorPool()
    for file in compiled.file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(job["message"]))


def serializer(job: Json) -> Serialize:
    client = confluent.SchemaRegistryClient({"url": job["url"]})
    settings: Json = {"subject.name.strategy": confluent.topic_subject_name_strategy}
    if job["inHeader"]:
        settings["schema.id.serializer"] = in_header
    if job["format"] == "avro":
        return cast(Serialize, AvroSerializer(client, with_references(job, client, "AVRO"), conf=settings))
    if job["format"] == "jsonSchema":
        return cast(Serialize, JSONSerializer(with_references(job, client, "JSON"), client, conf=settings))
    message = message_class(job)
    settings["reference.subject.name.strategy"] = lambda _, file: f"{job['topic']}-{file.name}"
    serialize = ProtobufSerializer(message, client, settings)
    return lambda value, context: serialize(json_format.ParseDict(value, message()), context)


def main() -> None:
    job = json.load(sys.stdin, object_hook=revive)
    serialize = serializer(job)
    for value in job["values"]:
        headers: Json = {}
        data = serialize(value, SerializationContext(job["topic"], job["side"], headers))
        print(json.dumps([data, headers], default=lambda raw: base64.b64encode(raw).decode()))


if __name__ == "__main__":
    main()
