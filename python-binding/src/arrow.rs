//! Rows as Arrow record batches.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, RecordBatch,
    builder::{BooleanBuilder, Int64Builder, StringBuilder, TimestampMillisecondBuilder},
};
use arrow_schema::{Field, Schema, SchemaRef};
use threadline::{
    Code, Error, Result,
    audit::{Cell, CellKind, Column, Row},
};

/// A batch ends at so many rows, or once it holds so much text.
const BATCH_ROWS: usize = 1 << 15;
const BATCH_TEXT: usize = 8 << 20;

enum Builder {
    Text(StringBuilder),
    Count(Int64Builder),
    Time(TimestampMillisecondBuilder),
    Flag(BooleanBuilder),
}

impl Builder {
    fn new(column: &Column) -> Builder {
        match column.kind {
            CellKind::Text => Builder::Text(StringBuilder::new()),
            CellKind::Count => Builder::Count(Int64Builder::new()),
            CellKind::Time => Builder::Time(TimestampMillisecondBuilder::new().with_timezone("UTC")),
            CellKind::Flag => Builder::Flag(BooleanBuilder::new()),
        }
    }

    /// Counts are signed, so that subtracting two in a data frame does not wrap around.
    fn push(&mut self, cell: Cell<'_>) {
        match (self, cell) {
            (Builder::Text(column), Cell::Text(text)) => column.append_value(text),
            (Builder::Count(column), Cell::Count(count)) => column.append_value(count.try_into().unwrap_or(i64::MAX)),
            (Builder::Time(column), Cell::Time(time)) => column.append_value(time.as_millis()),
            (Builder::Flag(column), Cell::Flag(flag)) => column.append_value(flag),
            (Builder::Text(column), _) => column.append_null(),
            (Builder::Count(column), _) => column.append_null(),
            (Builder::Time(column), _) => column.append_null(),
            (Builder::Flag(column), _) => column.append_null(),
        }
    }

    fn finish(self) -> ArrayRef {
        match self {
            Builder::Text(mut column) => Arc::new(column.finish()),
            Builder::Count(mut column) => Arc::new(column.finish()),
            Builder::Time(mut column) => Arc::new(column.finish()),
            Builder::Flag(mut column) => Arc::new(column.finish()),
        }
    }
}

pub(crate) fn schema(columns: &[Column]) -> SchemaRef {
    let field = |column: &Column| Field::new(column.name, Builder::new(column).finish().data_type().clone(), true);
    Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>()))
}

/// The next batch of `rows`, unless there are none left.
pub(crate) fn batch<R: Row>(rows: &mut impl Iterator<Item = Result<R>>) -> Result<Option<RecordBatch>> {
    let (mut builders, mut text): (Vec<_>, _) = (R::COLUMNS.iter().map(Builder::new).collect(), 0);
    for row in rows.take(BATCH_ROWS) {
        for (builder, cell) in builders.iter_mut().zip(row?.cells()) {
            text += if let Cell::Text(text) = &cell { text.len() } else { 0 };
            builder.push(cell);
        }
        if text >= BATCH_TEXT {
            break;
        }
    }
    let batch = RecordBatch::try_new(schema(R::COLUMNS), builders.into_iter().map(Builder::finish).collect());
    let batch = batch.map_err(|error| Error::new(Code::Internal, error.to_string()))?;
    Ok(Some(batch).filter(|batch| batch.num_rows() > 0))
}
