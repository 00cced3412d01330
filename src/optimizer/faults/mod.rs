//! Mistakes that the compiler can make on purpose, to show that the checks catch them. Each has a witness
//! in `tests/faults/NAME.js`.
//!
//! Nothing in this folder is a correct transformation. A fault is a wrong step that follows its pass, and
//! counts as part of that stage. The few that cannot be made from the pass's result are one line inside
//! it, with a comment that marks them. The back end's are in `native/x64/faults.rs`.

mod allocations;
mod build;
mod counts;
mod dead_code;
mod folding;
mod list;
mod memory;
mod ranges;
mod representations;
mod variables;

pub use list::Fault;

use rustc_hash::FxHashMap;

use super::edit::Editor;
use super::{Cancelled, Context};
use crate::bytecode::Operation;
use crate::ir::{AliasClass, Graph, Inst, Opcode, ValueId};

/// Runs a stage, and then the wrong step of the context's fault if it belongs to that stage. Gives whether
/// either changed the graph.
pub(super) fn run_and_plant(
    stage: &str,
    graph: &mut Graph,
    context: &Context,
    run: impl FnOnce(&mut Graph) -> Result<bool, Cancelled>,
) -> Result<bool, Cancelled> {
    let Some(fault) = context.fault.filter(|fault| fault.pass() == stage) else { return run(graph) };
    let before = graph.clone();
    let changed = run(graph)?;
    Ok(plant(fault, graph, &before, context)? || changed)
}

/// `before` is the graph that the pass was given.
fn plant(fault: Fault, graph: &mut Graph, before: &Graph, context: &Context) -> Result<bool, Cancelled> {
    use Fault::*;
    use Operation::*;
    let mut owned_editor = Editor::new(graph, context);
    let editor = &mut owned_editor;
    match fault {
        MissingOverflowCheck => build::drop_checks(editor, |checks| checks.overflow = false),
        MissingNegativeZeroCheck => build::drop_checks(editor, |checks| checks.negative_zero = false),
        SignedUnsignedShift => build::read_shifts_as_signed(editor),
        InvertedDoubleComparison => build::negate_less_for_at_least(editor),
        ResumeAfterOperation => build::resume_after_unary_operations(editor),
        LiveSlotOptimizedOut => build::leave_out_last_locals(editor),
        WrongCallerFrame => build::repeat_a_slot_of_callers(editor),
        MissingCalleeGuard => bypass(editor, |_, inst| inst.opcode == Opcode::GuardCallee),
        FirstCalleeIsAssumed => build::pass_tests(editor, Opcode::HasCallee),
        FirstMethodIsAssumed => build::pass_tests(editor, Opcode::HasShape),
        ArrayLoopStopsShort => build::shorten_array_loops(editor),
        MissingGetterGuard => build::drop_guards_of_getters(editor),
        StaleSuper => build::drop_guards(editor, Opcode::GuardShape, |at| at == GetPrototype),
        MissingPrototypeGuard => build::guard_only_last_prototypes(editor),
        StaleGlobal => build::drop_guards(editor, Opcode::GuardObject, |at| matches!(at, GetGlobal(_))),
        StaleMethod => build::drop_guards(editor, Opcode::GuardObject, |at| matches!(at, GetProperty(_))),
        StaleInstanceOf => build::drop_guards(editor, Opcode::GuardObject, |at| at == InstanceOf),
        ListKeepsLength => build::drop_guards(editor, Opcode::GuardTrue, |at| {
            matches!(at, Call(_) | CallWithList | ConstructForwarding)
        }),
        InIgnoresHoles => build::drop_guards(editor, Opcode::GuardType, |at| at == In),
        ArgumentKeyUnchecked => build::drop_guards(editor, Opcode::GuardBounds, |at| at == ArgumentsForKey),
        UncheckedNewLength => {
            build::drop_guards(editor, Opcode::GuardBounds, |at| matches!(at, Construct(1)))
        }
        ProxyIsNoArray => build::drop_guards(editor, Opcode::GuardFalse, |at| at == Call(1)),
        MissingHoleCheck => build::let_holes_through(editor),
        MissingBoundsCheck => {
            build::drop_guards(editor, Opcode::GuardBounds, |at| matches!(at, GetElement | SetElement))
        }
        MissingTdzCheck => build::let_uninitialized_through(editor),
        StaleLoopValue => variables::keep_first_parameter_round_loops(editor)?,
        OsrWrongSlot => build::read_earlier_osr_slots(editor),
        MissedHint => build::miss_hints_of_locals(editor),

        NumberTakenForInt32 => variables::take_numbers_for_int32s(editor),
        RelaxForgetsPhis => variables::drop_guards_that_only_phis_need(editor)?,
        // The pass has deleted the pins that tell of folds, so a second run does not see them.
        RelaxForgetsFolds => return super::relax_guards::run(graph, context),
        StalePostConditions => return Ok(variables::bring_back_post_conditions(graph, before)),
        LinkSkipsStore => return Ok(variables::repeat_first_links(graph)),
        PreheaderIgnoresOsr => variables::ignore_osr_values(editor),
        WrongUpsilon => variables::send_first_constants(editor),

        PeeledTripIsLost => allocations::restart_counters(editor, before),
        DescriptorRepeatsField => allocations::repeat_first_fields(editor),
        SharedThingIsCopied => allocations::copy_shared_descriptors(editor),

        SumIsFloat32 => representations::take_sums_for_float32s(editor),
        ResumeWithRounded => resume_with_cheaper(editor, |double| double.info().float32),
        MergeResumesRounded => representations::replace_phis_with_rounded(editor),
        Int32PhiTakesDouble => representations::make_mixed_phis_int32(editor),
        UnguardedOsrValue => representations::trust_osr_values(editor),
        EntryGuardSwapsSlots => representations::mix_up_entry_slots(editor),
        UnboxTakesEarlierResult => representations::take_first_like_guards(editor, before),
        DoubleUnboxedAsInt32 => bypass(editor, |_, inst| inst.opcode == Opcode::GuardInt32),
        NullishPhiIsUndefined => representations::make_nullish_phis_undefined(editor),

        TimesZeroIsZero => folding::fold(editor, folding::times_zero),
        PlusZeroIsIdentity => folding::fold(editor, folding::plus_zero),
        MaxAbsorbsMin => folding::fold(editor, folding::max_of_min),
        InvertDoubleCompare => folding::invert_negated_comparisons(editor, before),
        TypeofNullIsUndefined => folding::name_nullish_undefined(editor),
        ShapesOverlap => memory::reuse(editor, None, memory::overlapping_shape_guard),
        TestedShapeLasts => memory::drop_guards_below_shape_tests(editor),
        CallWritesNothing => memory::reuse(editor, Some(Opcode::Generic), memory::same_read),
        ViewsDoNotAlias => memory::reuse(editor, Some(Opcode::StoreTyped), memory::same_read),
        ForwardTypedStore => memory::reuse(editor, None, memory::stored_element),

        OperatorsNeverThrow => folding::drop_catch_edges_of_operators(editor),
        HoistLengthPastAppend => memory::hoist_loads(editor, &AliasClass::Lengths),
        HoistCellPastCall => memory::hoist_loads(editor, &AliasClass::Cells),
        HoistedGuardResumesEarly => memory::resume_hoisted_guards_at_entry(editor),

        LessOrEqualIsLess => return ranges::misread_comparisons(graph, context),
        AbsNeverOverflows => ranges::trust_absolute_values(editor),
        RemainderNeverNegativeZero => ranges::trust_remainders(editor, context)?,
        BoundsIgnoreNegative => ranges::check_only_upper_bounds(editor, context)?,
        IndexWrapsIntoBounds => ranges::merge_every_index_check(editor),
        TruncateFractions => {
            ranges::wrap_inexact(editor, before, &[Opcode::AddF64, Opcode::SubF64], context)?
        }
        TruncateHugeProduct => {
            ranges::wrap_inexact(editor, before, &[Opcode::MulI32, Opcode::MulF64], context)?
        }
        CompareTruncates => ranges::wrap_compared(editor, context)?,
        ResumeWithWrapped => resume_with_cheaper(editor, ranges::wrapping_opcode),

        StoreDeadAcrossExit => dead_code::drop_overwritten_stores(editor),
        DropUnusedGuard => dead_code::drop_unused_guards(editor),
        LivenessIgnoresLoops => return Ok(dead_code::look_only_forward(graph)),

        QuotientIsRemainder => bypass(editor, |_, inst| inst.opcode == Opcode::Quotient),
        FlushOnlyOnce => variables::drop_later_flushes(editor),

        BorrowAcrossCall => counts::never_own_loads(editor),
        StoreWithoutRetain => counts::store_without_retaining(editor),
        BailoutLeaks => return Ok(counts::release_nothing_on_bailouts(graph)),
        EdgeLeaks => counts::release_nothing_on_edges(editor),
        BorrowAcrossPoll => return Ok(counts::swap_opcode(graph, Opcode::CheckInterrupt, Opcode::Poll)),
        DisplacedHasNoCount => return Ok(counts::swap_opcode(graph, Opcode::StoreSlot, Opcode::ReplaceSlot)),

        // These are inside their passes.
        TypeofNull
        | InlinedArgumentsReversed
        | CallerHandlerIgnored
        | NewClosureCellsReversed
        | KeptOperandIsBoolean
        | StaleLoopType
        | NoWidening
        | WrappingAddIsMonotonic => {}
        // These are the back end's.
        NanBranch
        | BailoutLocation
        | BailoutUnsigned
        | RemainderSign
        | WideShift
        | PhiMoveCycle
        | LeakedStore
        | WrongCondition
        | ClobberedRegister
        | WrongSpillSlot
        | MissingSignExtension
        | SignedLoadIsUnsigned
        | WrongFieldOffset
        | MissingNanTest
        | StoredNanKeepsPayload
        | MissingOverflowJump
        | OverflowNotUndone
        | SignedBoundsCheck
        | MissingPointerTest
        | AppendPastCapacity
        | MissingRetain
        | DepthNotRestored
        | LoopNeverPolls
        | SlotIsAlwaysInline => {}
    }
    owned_editor.finish()
}

/// The instructions that pass the test, operands first.
fn select(editor: &Editor, test: impl Fn(&Inst) -> bool) -> Vec<ValueId> {
    editor.instructions().into_iter().map(|(_, id)| id).filter(|&id| test(&editor[id])).collect()
}

/// Replaces each instruction that passes the test with its first operand.
fn bypass(editor: &mut Editor, test: impl Fn(&Graph, &Inst) -> bool) {
    for id in select(editor, |inst| test(editor, inst)) {
        if editor.has_result(id) {
            editor.replace_with(id, editor[id].args[0]);
        } else {
            editor.remove(id);
        }
    }
}

/// Replaces each recover expression with the operation that runs in its stead, which has its site and
/// the `cheaper` opcode.
fn resume_with_cheaper(editor: &mut Editor, cheaper: impl Fn(Opcode) -> Option<Opcode>) {
    let placed = editor.instructions().into_iter();
    let by_site: FxHashMap<_, _> = placed.map(|(_, id)| ((editor[id].site, editor[id].opcode), id)).collect();
    for id in editor.insts.keys() {
        if editor[id].recover
            && let Some(opcode) = cheaper(editor[id].opcode)
            && let Some(&running) = by_site.get(&(editor[id].site, opcode))
        {
            editor.replace_uses(id, running);
        }
    }
}
