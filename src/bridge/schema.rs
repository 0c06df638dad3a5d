//! The JSON Schema from which both bindings' types are generated.

use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value, json};

use super::requests::{BriefRequest, ListOptions, Lookup, VerifyOptions};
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
        crate::RegistryRow, context_file::ContextSpec, launch::AgentOptions, readiness::HostAction,
        readiness::HostSignal, readiness::DeploymentState, readiness::DraftPolicy, audit::GroupBy,
    };
    if with_options {
        all.extend(definitions! { SchemaSettings::draft07();
            crate::StoreOptions, ListOptions, Lookup, VerifyOptions, BriefRequest, context_file::CanvasPage,
            launch::LaunchRequest, launch::PlanRequest, launch::ActivityQuery, launch::ResolveRequest,
            launch::DoctorRequest, launch::RepairRequest, readiness::HostFacts, audit::AuditOptions,
            audit::SearchOptions, readiness::SubmitOptions,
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
