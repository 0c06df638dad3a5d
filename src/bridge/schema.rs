//! The JSON Schema from which both bindings' types are generated.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value, json};

use super::{
    calls,
    requests::{BriefRequest, Lookup, VerifyOptions},
};
use crate::{audit, context_file, launch, readiness};

/// The definitions of some types, and of all that they use.
macro_rules! definitions {
    ($settings:expr; $($type:ty),* $(,)?) => {{
        let mut generator = $settings.with_transform(RecursiveTransform(simplify)).into_generator();
        $(generator.subschema_for::<$type>();)*
        generator.take_definitions(true)
    }};
}

/// The schema of every record and, if `with_options`, of the options that only TypeScript needs types for.
pub fn schema(with_options: bool) -> Value {
    let mut all: Map<String, Value> = definitions! { SchemaSettings::draft07();
        crate::RegistryRow, context_file::ContextSpec, launch::AgentOptions, launch::HostAction,
        readiness::HostSignal, launch::DeploymentState, readiness::DraftPolicy, audit::GroupBy,
    };
    if with_options {
        all.extend(definitions! { SchemaSettings::draft07();
            crate::StoreOptions, crate::Query, Lookup, VerifyOptions, BriefRequest, context_file::CanvasPage,
            launch::LaunchRequest, launch::PlanRequest, launch::ActivityQuery, launch::ResolveRequest,
            launch::DoctorRequest, launch::RepairRequest, launch::HostFacts, audit::AuditOptions,
            audit::SearchOptions, audit::AuditRequest, readiness::SubmitOptions,
        });
    } else {
        all.extend(definitions! { SchemaSettings::draft07().for_serialize();
            audit::SessionRow, audit::PromptRow, audit::ToolCallRow, audit::FileRow, audit::UsageRow, audit::SecretRow,
        });
    }
    all.extend(definitions! { SchemaSettings::draft07().for_serialize();
        crate::Listing, crate::Verification, crate::Transcript, crate::Briefing, crate::Kept,
        context_file::PreparedContext, context_file::SavedCanvas, launch::LaunchDetails, launch::Activity,
        launch::Diagnosis, launch::DoctorReport, launch::Repair, readiness::Status, readiness::InputWrite,
        audit::UsageReport, audit::SearchResult,
    });
    json!({ "definitions": all })
}

/// A call's name, and the schemas of its arguments and of its result.
pub(super) struct Signature {
    pub(super) name: &'static str,
    pub(super) arguments: Vec<(&'static str, TypeSchema)>,
    pub(super) result: TypeSchema,
}

/// One type's schema, as a call's signature needs it.
pub(super) struct TypeSchema {
    /// The schema, in which a named type is a `$ref`.
    reference: Value,
    /// The names of the type's fields, if it is a struct.
    fields: Option<Vec<String>>,
}

pub(super) fn argument_schema<T: JsonSchema>() -> TypeSchema {
    let mut generator = SchemaSettings::draft07().into_generator();
    let reference = generator.subschema_for::<T>().to_value();
    let schema = T::json_schema(&mut generator);
    let properties = schema.get("properties").and_then(Value::as_object);
    TypeSchema { reference, fields: properties.map(|properties| properties.keys().cloned().collect()) }
}

pub(super) fn result_schema<H, A, T: JsonSchema>(_call: impl FnOnce(H, A) -> crate::Result<T>) -> TypeSchema {
    argument_schema::<T>()
}

/// Every call by name, and for each of its arguments, the names of its fields or null if it has none.
pub fn call_fields() -> Value {
    let mut all = Map::new();
    for Signature { name, arguments, .. } in calls::signatures() {
        let arguments = arguments.into_iter().map(|(name, schema)| (name.to_owned(), json!(schema.fields)));
        all.insert(name.into(), Value::Object(arguments.collect()));
    }
    for (name, _) in calls::LAUNCHES {
        all.insert(name.into(), json!({ "request": argument_schema::<launch::LaunchRequest>().fields }));
    }
    Value::Object(all)
}

/// Every call's arguments and result, as TypeScript.
pub fn call_types() -> String {
    let mut text = String::from("import type * as records from \"./records.js\";\n\nexport interface Calls {\n");
    for Signature { name, arguments, result } in calls::signatures() {
        let arguments: Vec<String> =
            arguments.iter().map(|(name, schema)| format!("{name}: {}", typescript(&schema.reference))).collect();
        let result = typescript(&result.reference);
        text += &format!("{name}: {{ args: [{}]; result: {result} }};\n", arguments.join(", "));
    }
    let launches = calls::LAUNCHES.map(|(name, _)| format!("{name:?}")).join(" | ");
    text + &format!("}}\n\nexport type LaunchCall = {launches};\n")
}

/// The TypeScript for a schema that is made of references, unions, lists, maps and primitives.
fn typescript(schema: &Value) -> String {
    if let Some(reference) = schema["$ref"].as_str() {
        return reference.replace("#/definitions/", "records.");
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().map(typescript).collect::<Vec<_>>().join(" | ");
    }
    let spell = |kind: &Value| match kind.as_str() {
        Some("integer") => "number".to_owned(),
        Some("array") => format!("({})[]", typescript(&schema["items"])),
        Some("object") => format!("Record<string, {}>", typescript(&schema["additionalProperties"])),
        Some(primitive) => primitive.to_owned(),
        None => "unknown".to_owned(),
    };
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().map(spell).collect::<Vec<_>>().join(" | "),
        kind => spell(kind),
    }
}

/// Spells a choice as a plain list of names, and drops rustdoc's links and the sizes of numbers.
fn simplify(schema: &mut Schema) {
    let choices = schema.get("oneOf").and_then(Value::as_array);
    let names = choices.and_then(|choices| choices.iter().map(|choice| choice.get("const").cloned()).collect());
    if let Some::<Vec<Value>>(names) = names {
        schema.remove("oneOf");
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), names.into());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace("[`", "`").replace("`]", "`");
    }
    if schema.get("format").is_some_and(|format| format != "date-time") {
        for keyword in ["format", "minimum", "maximum"] {
            schema.remove(keyword);
        }
    }
}
