//! Checks the framing of a SPIR-V module, which a driver may crash on, and finds its stage.

use sutler_core::{Error, Result};

use crate::shader::{STAGES, ShaderStage};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const OP_MEMORY_MODEL: u32 = 14;
const OP_ENTRY_POINT: u32 = 15;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_END: u32 = 56;

/// Returns a module's words, and the stage of its entry points if they all have the same.
pub(crate) fn parse(bytes: &[u8]) -> Result<(Vec<u32>, Option<ShaderStage>)> {
    let (words, left_over) = bytes.as_chunks::<4>();
    let word: fn([u8; 4]) -> u32 = match words.first() {
        Some(&first) if first == MAGIC.to_le_bytes() => u32::from_le_bytes,
        Some(&first) if first == MAGIC.to_be_bytes() => u32::from_be_bytes,
        _ => return Err(Error::invalid("this is not a SPIR-V module")),
    };
    let words: Vec<_> = words.iter().copied().map(word).collect();
    let cut_short = || Error::invalid("this SPIR-V module is cut short or damaged");
    let mut rest =
        words.get(HEADER_WORDS..).filter(|_| left_over.is_empty()).ok_or_else(cut_short)?;
    let (mut stages, mut has_memory_model, mut last) = (Vec::new(), false, 0);
    while let Some(&first) = rest.first() {
        let instruction =
            rest.split_off(..(first >> 16) as usize).filter(|words| !words.is_empty());
        let (opcode, operands) = (first & 0xffff, &instruction.ok_or_else(cut_short)?[1..]);
        has_memory_model |= opcode == OP_MEMORY_MODEL;
        if opcode == OP_ENTRY_POINT {
            stages.push(operands.first().and_then(|&model| Some(STAGES.get(model as usize)?.0)));
        }
        // Debug information can follow the last function.
        if [OP_ENTRY_POINT, OP_FUNCTION, OP_FUNCTION_END].contains(&opcode) {
            last = opcode;
        }
    }
    if !has_memory_model || last != OP_FUNCTION_END {
        return Err(cut_short());
    }
    stages.dedup();
    let stage = if let [stage] = stages[..] { stage } else { None };
    Ok((words, stage))
}
