//! The name, the pass and the description of each fault.

macro_rules! faults {
    ($($fault:ident $name:literal $pass:literal $description:literal;)*) => {
        /// A mistake that `--fault` plants.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Fault {
            $(#[doc = $description] $fault,)*
        }

        impl Fault {
            /// Every fault, in the order of the passes.
            pub const ALL: &[Fault] = &[$(Fault::$fault,)*];

            /// As `--fault` takes it.
            pub fn name(self) -> &'static str {
                match self { $(Fault::$fault => $name,)* }
            }

            /// The guilty pass, or `x64` for the back end.
            pub fn pass(self) -> &'static str {
                match self { $(Fault::$fault => $pass,)* }
            }

            /// What goes wrong, in one sentence.
            pub fn description(self) -> &'static str {
                match self { $(Fault::$fault => $description,)* }
            }
        }
    };
}

impl Fault {
    /// The fault with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Fault> {
        Fault::ALL.iter().copied().find(|fault| fault.name() == name)
    }
}

faults! {
    // Building the graph.
    MissingOverflowCheck "missing-overflow-check" "build" "An int32 operation is not checked for overflow";
    MissingNegativeZeroCheck "missing-negative-zero-check" "build" "An int32 operation is not checked for -0";
    SignedUnsignedShift "signed-unsigned-shift" "build" "The result of >>> is read as signed";
    InvertedDoubleComparison "inverted-double-comparison" "build" "a >= b is built as !(a < b) on doubles, though one may be NaN";
    TypeofNull "typeof-null" "build" "typeof null is folded to \"undefined\"";
    ResumeAfterOperation "resume-after-operation" "build" "A unary operation's guard resumes after it, and not before";
    LiveSlotOptimizedOut "live-slot-optimized-out" "build" "An exit leaves out the last local, though it is live";
    WrongCallerFrame "wrong-caller-frame" "build" "An exit from an inlined call has a wrong value on its caller's stack";
    InlinedArgumentsReversed "inlined-arguments-reversed" "build" "An inlined call takes its arguments in reverse";
    CallerHandlerIgnored "caller-handler-ignored" "build" "An exception from an inlined call misses its caller's handler";
    MissingCalleeGuard "missing-callee-guard" "build" "A call is inlined with no guard on its callee";
    FirstCalleeIsAssumed "first-callee-is-assumed" "build" "A call of several functions always runs the first that was inlined";
    FirstMethodIsAssumed "first-method-is-assumed" "build" "A property of receivers of several shapes is always found where the first has it";
    ArrayLoopStopsShort "array-loop-stops-short" "build" "An inlined `forEach` or its like leaves out the last element";
    MissingGetterGuard "missing-getter-guard" "build" "A getter is inlined with no guard that it is still the same";
    StaleSuper "stale-super" "build" "`super` is taken to be the prototype that was seen, with no guard";
    MissingPrototypeGuard "missing-prototype-guard" "build" "A prototype between the receiver and the holder is not guarded";
    StaleGlobal "stale-global" "build" "A global is taken to be the object that it has always been, with no guard";
    StaleMethod "stale-method" "build" "A method is taken to be the function that it has always been, with no guard";
    StaleInstanceOf "stale-instanceof" "build" "`instanceof` takes the function to have kept its `prototype`, with no guard";
    ListKeepsLength "list-keeps-length" "build" "A list of arguments is taken to be as long as it was made, with no guard";
    NewClosureCellsReversed "new-closure-cells-reversed" "build" "A closure that is inlined where it is made takes its cells in reverse";
    KeptOperandIsBoolean "kept-operand-is-boolean" "build" "What `||` or `&&` keeps is taken to be `true` or `false`, though it may be no boolean";
    InIgnoresHoles "in-ignores-holes" "build" "`in` is true of any index that is in bounds";
    ArgumentKeyUnchecked "argument-key-unchecked" "build" "A key of `arguments` is taken to be the index of one, with no check of its bounds";
    UncheckedNewLength "unchecked-new-length" "build" "`new Array(n)` is not checked for a negative length";
    ProxyIsNoArray "proxy-is-no-array" "build" "`Array.isArray` is false of every object of another class, a proxy of an array too";
    MissingHoleCheck "missing-hole-check" "build" "A loaded element is not checked for being a hole";
    MissingBoundsCheck "missing-bounds-check" "build" "An index that has always been in bounds is not checked";
    MissingTdzCheck "missing-tdz-check" "build" "A variable is not checked for being in its temporal dead zone";
    StaleLoopValue "stale-loop-value" "build" "A loop header keeps the value of a parameter that the loop assigns";
    OsrWrongSlot "osr-wrong-slot" "build" "The OSR entry reads a local from the slot before it";
    MissedHint "missed-hint" "build" "An exit has a local as the exit before it had, though it has been assigned since";
    StaleLoopType "stale-loop-type" "reoptimize" "A loop's phi keeps the type that it has on entry";
    NumberTakenForInt32 "number-taken-for-int32" "reoptimize" "An int32 guard is removed from a value that is only known to be a number";
    RelaxForgetsPhis "relax-forgets-phis" "relax-guards" "A guard is dropped though a use beyond a phi needs it";
    RelaxForgetsFolds "relax-forgets-folds" "relax-guards" "A guard is dropped though a folded operation relied on it";
    StalePostConditions "stale-post-conditions" "relax-guards" "Exits keep the post-conditions of a guard that is gone";
    LinkSkipsStore "link-skips-store" "thread" "A phi is linked to the store on its first edge, for every edge";

    // The passes over SSA.
    WrongUpsilon "wrong-upsilon" "ssa" "An Upsilon takes the wrong predecessor's value";
    PreheaderIgnoresOsr "preheader-ignores-osr" "ssa" "Where the two entries meet, a variable keeps the constant that it has on the normal path";
    PeeledTripIsLost "peeled-trip-is-lost" "peel-loops" "The loop starts with its int32s as they were before the peeled trip";
    DescriptorRepeatsField "descriptor-repeats-field" "scalar-replacement" "A descriptor has its first field in its last field too";
    SharedThingIsCopied "shared-thing-is-copied" "scalar-replacement" "Two slots that hold one virtual thing get a descriptor each";
    SumIsFloat32 "sum-is-float32" "float32" "A double sum is taken to be a float32, so a chain loses its double in the middle";
    ResumeWithRounded "resume-with-rounded" "float32" "A resume point gets the float32 result, and not the double";
    MergeResumesRounded "merge-resumes-rounded" "float32" "A phi that is only ever rounded is replaced by its float32 twin, in resume points too";
    Int32PhiTakesDouble "int32-phi-takes-double" "specialize-phis" "An int32 phi takes a double input with no guard";
    UnguardedOsrValue "unguarded-osr-value" "specialize-phis" "An OSR value is taken to be of its phi's type, with no guard";
    EntryGuardSwapsSlots "entry-guard-swaps-slots" "specialize-phis" "A guard on a loop's entry resumes with one phi's input in another's slot";
    UnboxTakesEarlierResult "unbox-takes-earlier-result" "propagate-unbox" "A use takes the result of a like guard on another value";
    DoubleUnboxedAsInt32 "double-unboxed-as-int32" "insert-conversions" "An int32 guard on an unboxed double is dropped";
    NullishPhiIsUndefined "nullish-phi-is-undefined" "insert-conversions" "A phi of null and undefined becomes the constant undefined";
    TimesZeroIsZero "times-zero-is-zero" "gvn" "An int32 times 0 is folded to 0, though it may be -0";
    PlusZeroIsIdentity "plus-zero-is-identity" "gvn" "A double plus 0 is folded to itself, though it may be -0";
    MaxAbsorbsMin "max-absorbs-min" "gvn" "max(x, min(x, y)) is folded to x, though y may be NaN";
    InvertDoubleCompare "invert-double-compare" "gvn" "!(a < b) becomes a >= b on doubles, though one may be NaN";
    TypeofNullIsUndefined "typeof-null-is-undefined" "gvn" "typeof is folded with null and undefined lumped together";
    ShapesOverlap "shapes-overlap" "gvn" "A shape guard is dropped when an earlier one merely shares a shape with it";
    TestedShapeLasts "tested-shape-lasts" "gvn" "A shape that a branch has tested is relied on after a call that may change it";
    CallWritesNothing "call-writes-nothing" "gvn" "A load is reused across a call";
    ViewsDoNotAlias "views-do-not-alias" "gvn" "A typed array's element is reused across a store to another view";
    ForwardTypedStore "forward-typed-store" "gvn" "A store to a typed array is forwarded to a load, without its conversion";
    OperatorsNeverThrow "operators-never-throw" "specialize-generics" "An operator loses its catch edge, though an operand may be an object";
    HoistLengthPastAppend "hoist-length-past-append" "licm" "An array's length is hoisted from a loop that grows an array";
    HoistCellPastCall "hoist-cell-past-call" "licm" "A captured variable's load is hoisted from a loop that may write it";
    HoistedGuardResumesEarly "hoisted-guard-resumes-early" "licm" "A hoisted guard resumes from before the preheader's stores";
    NoWidening "no-widening" "range" "A loop's phi keeps the interval that it has on entry";
    LessOrEqualIsLess "less-or-equal-is-less" "range" "a <= b is taken to mean a < b";
    WrappingAddIsMonotonic "wrapping-add-is-monotonic" "range" "An addition that wraps gets the interval of one that is checked";
    AbsNeverOverflows "abs-never-overflows" "range" "The absolute value of an int32 is taken to be an int32";
    RemainderNeverNegativeZero "remainder-never-negative-zero" "range" "A remainder by a positive number loses its check for -0";
    BoundsIgnoreNegative "bounds-ignore-negative" "range" "A bounds check is removed though the index may be negative";
    IndexWrapsIntoBounds "index-wraps-into-bounds" "range" "A bounds check stands in for the overflow check of a sum that may wrap from below";
    TruncateFractions "truncate-fractions" "range" "Truncation is pushed into the operands of a sum that may be fractions";
    TruncateHugeProduct "truncate-huge-product" "range" "A product is truncated though the double may have lost its low bits";
    CompareTruncates "compare-truncates" "range" "A comparison counts as a use that truncates";
    ResumeWithWrapped "resume-with-wrapped" "range" "A resume point gets the wrapped result, and not the exact one";
    StoreDeadAcrossExit "store-dead-across-exit" "dead-stores" "A store is removed though a bailout or a call comes before the next";
    DropUnusedGuard "drop-unused-guard" "dce" "A guard whose result is unused is removed";
    LivenessIgnoresLoops "liveness-ignores-loops" "dce" "A slot that only an earlier part of the loop reads is optimized out";
    QuotientIsRemainder "quotient-is-remainder" "pair-divisions" "A use of a division's second result gets its first";
    FlushOnlyOnce "flush-only-once" "flush" "A flushed variable keeps the constant that it was first given";
    BorrowAcrossCall "borrow-across-call" "refcounts" "A loaded value is not retained across a call that may free it";
    StoreWithoutRetain "store-without-retain" "refcounts" "A value that is stored, and used again, gets no second count";
    BailoutLeaks "bailout-leaks" "refcounts" "A bailout does not give up the counts that are owned";
    EdgeLeaks "edge-leaks" "refcounts" "A value that dies on one edge of a branch is not released";
    BorrowAcrossPoll "borrow-across-poll" "refcounts" "A loop frees at its head, though its phis only borrow";
    DisplacedHasNoCount "displaced-has-no-count" "refcounts" "A store is taken to displace a value that has no count";

    // The back end.
    NanBranch "nan-branch" "x64" "`a < b` on doubles is compiled as `!(a >= b)`, which NaN makes true";
    BailoutLocation "bailout-location" "x64" "A bailout reads two int32s from each other's places";
    BailoutUnsigned "bailout-unsigned" "x64" "A bailout reads an int32 as unsigned";
    RemainderSign "remainder-sign" "x64" "`%` by a power of two is a mask, even for a negative dividend";
    WideShift "wide-shift" "x64" "`<<` uses six bits of its count, and not five";
    PhiMoveCycle "phi-move-cycle" "x64" "Phis get their values one by one, so that one sees another's new value";
    LeakedStore "leaked-store" "x64" "A store does not release the value that it displaces";
    WrongCondition "wrong-condition" "x64" "A branch on `a < b` has the condition code of `a <= b`";
    ClobberedRegister "clobbered-register" "x64" "A shape guard takes a register that may be live for its scratch one";
    WrongSpillSlot "wrong-spill-slot" "x64" "An exit's record has a spilled int32 in the next slot";
    MissingSignExtension "missing-sign-extension" "x64" "A division by a constant widens its dividend as unsigned";
    SignedLoadIsUnsigned "signed-load-is-unsigned" "x64" "An element of an `Int8Array` or an `Int16Array` is loaded without its sign";
    WrongFieldOffset "wrong-field-offset" "x64" "A property is loaded from the slot before its own";
    MissingNanTest "missing-nan-test" "x64" "A double from a typed array is boxed with its NaN's payload, which can forge a pointer";
    StoredNanKeepsPayload "stored-nan-keeps-payload" "x64" "A NaN is stored with the bits that it has, where another view can read them";
    MissingOverflowJump "missing-overflow-jump" "x64" "A checked sum or difference does not look at the overflow flag";
    OverflowNotUndone "overflow-not-undone" "x64" "A sum that overflows bails out with its operand overwritten";
    SignedBoundsCheck "signed-bounds-check" "x64" "A bounds check compares as signed, so a negative index passes";
    MissingPointerTest "missing-pointer-test" "x64" "A shape guard reads the shape of what may be no pointer";
    AppendPastCapacity "append-past-capacity" "x64" "An array grows only once it is past its capacity";
    MissingRetain "missing-retain" "x64" "`retain` leaves the count as it is";
    DepthNotRestored "depth-not-restored" "x64" "A call of native code is never taken off the realm's depth";
    LoopNeverPolls "loop-never-polls" "x64" "A loop's back edge always skips its poll";
    SlotIsAlwaysInline "slot-is-always-inline" "x64" "A property is looked for in its object's own block, which it may have outgrown";
}
