//! The globals that generated functions work on, the arguments that they get, and the changes that
//! are made behind their backs. A program declares only the globals that it mentions.

use super::Writer;
use super::scope::Type;

struct Global {
    name: &'static str,
    /// It may mention the globals before it.
    declaration: &'static str,
    /// What to report at the end, if anything.
    state: &'static str,
    /// What may happen to it once code has been compiled against it.
    change: &'static str,
}

const fn global(
    name: &'static str,
    declaration: &'static str,
    state: &'static str,
    change: &'static str,
) -> Global {
    Global { name, declaration, state, change }
}

// Where another engine runs the program, floats have buffers of their own, which hides NaN's bits.
const GLOBALS: &[Global] = &[
    global("Math", "", "", "«Math.abs = Math.sign¦Math.fround = Math.abs¦Math.max = Math.min¦Math.floor = (x) => x - 1¦¦¦¦»"),
    global("total", "«var¦let» total = 0;", "total", "total = «$extreme¦$edge¦$oddball»"),
    global("limit", "«let¦var» limit = $small;", "limit", "limit = «$extreme¦$edge¦$oddball»"),
    global("loose", "this.loose = 2;", "", "«delete this.loose¦loose = 0.5»"),
    global(
        "list",
        "var list = [1, 2, 3, 4];",
        "list",
        "«list.length = «0¦1¦9»¦list[1] = «$extreme¦$oddball»¦delete list[1]¦list = [$edge]¦Object.freeze(list)\
         ¦«Array¦Object».prototype[«1¦4¦5»] = 9»",
    ),
    global("halves", "var halves = [0.5, 1.5, -2.5, 4];", "halves", "«halves = list¦halves[0] = $extreme¦halves.pop()»"),
    global("sparse", "var sparse = [1, , 3, , 5];", "sparse", "Array.prototype[«1¦3»] = $small"),
    global("buffer", "const buffer = new ArrayBuffer(32);", "", ""),
    global("words", "var words = new Int32Array(buffer, 0, 4);\nwords.set([1, -2, 300, 70000]);", "[].slice.call(words)", "words[0] = $edge"),
    global("unsigned", "var unsigned = new Uint32Array(buffer, 0, 4);", "[].slice.call(unsigned)", "unsigned[«0¦1»] = -1"),
    global("shorts", "var shorts = new «Int16¦Uint16»Array(buffer, 0, 6);", "[].slice.call(shorts)", "shorts = new Int16Array(1)"),
    global("bytes", "var bytes = new «Uint8¦Int8»Array(buffer, 0, 8);", "[].slice.call(bytes)", "bytes = new Int8Array(0)"),
    global("clamped", "var clamped = new Uint8ClampedArray(buffer, 2, 4);", "[].slice.call(clamped)", ""),
    global("doubles", "var doubles = new Float64Array($(buffer¦4));", "[].slice.call(doubles)", "doubles[0] = $extreme"),
    global(
        "floats",
        "var floats = new Float32Array([$fraction, 0.1, «16777216¦3.3», $fraction]);",
        "[].slice.call(floats)",
        "«floats[«0¦1»] = $extreme¦floats = new Float64Array([0.1, 0.2, 0.3, 0.7])¦$(report([].slice.call(new Int32Array(floats.buffer)))¦)»",
    ),
    global(
        "Point",
        "function Point(x, y) {\nthis.x = x;\n«this.y = y;¦this.y = y;¦if (y > 1) this.y = y;»\n}
Point.prototype.sum = function () { return this.x - -this.y; };
Point.prototype.scale = function (by) { return this.x *= by; };",
        "",
        "«Point.prototype.sum = function () { return this.y; }¦Point.prototype.«z¦size» = $small\
         ¦Point.prototype = { sum: () => 0.5, scale: Math.abs }\
         ¦Object.defineProperty(Point.prototype, \"y\", { get() { return 7; }, set(y) { total = y; }, configurable: true })»",
    ),
    global(
        "Pair",
        "class Pair {\nstatic made = 0;\n«x = 0;¦y = 1;¦z;»\nconstructor(x, y) { this.x = x; this.y = y; Pair.made++; }
get size() { return this.x * this.y; }\nsum() { return this.x - -this.y; }\nscale(by) { return this.y *= by; }\n}",
        "Pair.made",
        "«Pair.prototype.sum = function () { return -0; }¦delete Pair.prototype.size¦Pair.made = 2147483647»",
    ),
    global(
        "Triple",
        "class Triple extends Pair {\n«constructor(x, y) { super(y, x); this.z = x; }¦z = 3;»\nsum() { return super.sum() - this.z; }\n}",
        "",
        "«delete Triple.prototype.sum¦Object.setPrototypeOf(Triple.prototype, { sum: () => 1.5, scale: Math.abs })»",
    ),
    global(
        "point",
        "var point = «{ x: 1, y: 2 }¦{ x: 1, y: 2 }¦new Point(1, 2)¦{ x: 0.5, y: 2 }»;",
        "[point.x, point.y, point.z]",
        "«point.x = «$extreme¦$edge¦$oddball»¦delete point.x¦point.z = 1¦Object.freeze(point)¦point = { y: 3, x: 4 }\
         ¦Object.prototype.«z¦size» = $small¦Object.setPrototypeOf(point, { z: 5, size: 6 })\
         ¦Object.defineProperty(point, \"x\", { get() { return ++total; }, configurable: true })»",
    ),
    global("elder", "var elder = new Point(1, 2);", "", "«Object.setPrototypeOf(elder, null)¦Point.prototype = {}»"),
    global("ancestor", "var ancestor = Object.create({ x: 1, y: 2 });", "", ""),
    global(
        "heir",
        "var heir = Object.create(ancestor);",
        "",
        "«ancestor.x = 7; ancestor.y = 8; ancestor.z = 9¦ancestor.«x¦y¦z» = 0.5¦Object.setPrototypeOf(ancestor, { z: 3 })¦heir.x = 4»",
    ),
    global("flipped", "var flipped = { y: 3, x: 4 };", "[flipped.x, flipped.y]", "flipped = point"),
    global("pair", "var pair = new «Pair¦Triple»(5, 6);", "[pair.x, pair.y]", "pair.«sum¦scale» = Math.abs"),
    global("holder", "var holder = { item: { x: 1 } };", "holder.item.x", "holder.item = { y: 1, x: 2.5 }"),
    global("plus", "function plus(a, b) { return { x: a.x - -b.x, y: a.y - -b.y }; }", "", "plus = (a) => a"),
    global("refill", "function refill(box) { box.item = { x: box.item.x - 1 }; }", "", ""),
    global("touch", "function touch(object) { object.x = (object.x + 1) & 255; }", "", "touch = (object) => { delete object.x; }"),
    global("sneaky", "const sneaky = { valueOf() { total = (total + 1) | 0; return «2¦0.5¦-0»; } };", "total", ""),
    global("failIf", "function failIf(test, value) {\nif (test) throw «value¦new RangeError(\"no\")»;\nreturn value;\n}", "", ""),
    // A bound function is never inlined.
    global("opaque", "var opaque = function (test) { if (test) throw test; }.bind(null);", "", ""),
    global("lengthen", "var lengthen = function (array, test) { if (test) array.push(3); }.bind(null);", "", ""),
    global("meddle", "var changes = [], patience = 0;\nfunction meddle() { if (changes.length && patience-- < 1) changes.pop()(); }", "", ""),
    global(
        "meddler",
        "var meddler = { valueOf() { meddle(); return 1; }, toString() { meddle(); return \"1\"; }, get x() { meddle(); return 1; }, set x(x) { meddle(); } };",
        "",
        "",
    ),
    // It tries again with one more frame to spare, until the call fits.
    global("nearStackLimit", "function nearStackLimit(call) {\ntry { return nearStackLimit(call); } catch { return call(); }\n}", "", ""),
    global("twice", "function twice(x) { return x * 2; }", "", "twice = (x) => x / 2"),
    global("bump", "function bump(x) { total = (total + x) | 0; return x; }", "total", "bump = (x) => total = 0.5"),
    global("forward", "function forward() { return twice.apply(this, arguments); }", "", "twice.apply = (_, all) => all.length + (all.callee ? 1 : 2)"),
    global("Heir", "class Heir extends Point {}", "", "Object.setPrototypeOf(Heir, function (x) { this.y = x; })"),
    global("makeCounter", "function makeCounter(count) { return () => count++; }", "", ""),
    global("counter", "var counter = makeCounter(0);", "counter()", "counter = makeCounter(«2147483646¦0.5»)"),
    global(
        "tally",
        "var tally = (function (count) {\nconst step = (() => count++)«.bind(null)¦»;\nreturn (sum) => {
for (let i = 0; i < 4; i++) { sum = (sum + count) | 0; step(); }\nreturn sum;\n};\n})(0);",
        "",
        "",
    ),
    global("descend", "function descend(n, x) { return n > 0 ? descend(n - 1, x «* 2¦- n») - 1 : x; }", "", ""),
    global(
        "sumOfArguments",
        "function sumOfArguments() {\nlet sum = 0;\nfor (let i = 0; i < arguments.length; i++) sum -= arguments[i];\nreturn sum;\n}",
        "",
        "",
    ),
    global("nth", "function nth() { return arguments[arguments[0]] - 1; }", "", "«Array¦Object».prototype[3] = 9"),
    global("startle", "var startle = function () {}.bind(null);", "", "startle = function (it) { delete it.x; }.bind(null)"),
    global(
        "stingNext",
        "var stingNext = (function (turn) {\nclass Wasp { x = 1; y = 2; sting() { startle(this); return this.y; } }
         class Moth { sting() { return 3; } }\nconst swarm = [new Wasp(), new Moth()];\nreturn () => swarm[turn++ & 1].sting();\n})(0);",
        "",
        "",
    ),
    global("throughArguments", "function throughArguments(x) { arguments[0] = x * 2; return x; }", "", ""),
    global(
        "steps",
        "function* steps(x) {\n«yield x; yield x * 2;¦for (let i = 0; i < 3; i++) x = (yield x - i) ?? x;¦try { yield* [x, 1]; } finally { total = (total + 1) | 0; }»\n}",
        "",
        "«steps = (x) => [x].values()¦steps.prototype.return = null¦Array.prototype[Symbol.iterator] = function* () { yield this[1]; }\
         ¦Object.getPrototypeOf([].keys()).next = () => ({ done: true })»",
    ),
    global("walker", "var walker = (function* (sum) { for (;;) sum = (sum - (yield sum)) «| 0¦% 1000»; })(1);", "walker.next(0).value", "walker.return(0)"),
    global(
        "countdown",
        "var countdown = { [Symbol.iterator]() {\nlet left = 3;
         return { next: () => ({ done: left < 1, value: left-- }), return() { total = (total - 1) | 0; return {}; } };\n} };",
        "total",
        "countdown = «[0.5, $edge]¦new Int8Array(2)¦\"12\"»",
    ),
    // The jobs run after the script, so this prints what they add up to.
    global(
        "later",
        "var settled = 0;\nfunction later(x) { settled = (settled * 3 + (x | 0)) | 0; }
         (async () => { for (let turn = 0; turn < 40; turn++) await 0; print(settled); })();",
        "",
        "",
    ),
    global("big", "var big = «3n¦-7n¦9007199254740993n»;", "String(big)", "big = «0n¦-1n¦18446744073709551616n¦2¦Object(5n)»"),
    global("longs", "var longs = new «BigInt64¦BigUint64»Array(4);", "longs.join()", ""),
    global("combine", "function combine(x, y) { return x «-¦*¦&¦|» y; }", "", ""),
    global("marker", "var marker = Symbol(\"marker\");", "", "«marker = \"x\"¦Object.prototype[marker] = 5»"),
    global("table", "var table = new Map([[1, 2], [NaN, 3]]);", "[...table.keys()]", "«table.clear()¦table.get = () => 0.5»"),
    global("view", "var view = new DataView(buffer);", "", ""),
    global("tagged", "function tagged(strings, x) { return strings.raw.length - x; }", "", ""),
    global(
        "Vault",
        "class Vault {\n#kept;\nconstructor(x) { this.#kept = x; }\n#twice() { return this.#kept * 2; }\nget doubled() { return this.#twice(); }
         swap(x) { const old = this.#kept; this.#kept = x; return old; }\nstatic holds(object) { return #kept in object; }\n}",
        "",
        "",
    ),
    global("vault", "var vault = new Vault(1);", "", "vault = «Object.create(vault)¦Object.freeze(vault)¦new Vault($extreme)»"),
    global(
        "spy",
        "var spy = new Proxy(point, { «¦get(target, key) { total = (total + 1) | 0; return target[key]; }¦has: () => true» });",
        "total",
        "«spy = point¦Object.setPrototypeOf(list, new Proxy([7, 7, 7, 7, 7, 7], {}))¦Object.defineProperty(Point, Symbol.hasInstance, { value: () => true })»",
    ),
];

/// The template for a value of this type that needs no variable.
pub fn constant(wanted: Type) -> &'static str {
    match wanted {
        Type::Int => "«$small¦$small¦$small¦$small¦$edge»",
        Type::Double => "«$fraction¦$fraction¦$fraction¦$small¦$extreme»",
        Type::Float32 => "«0.5¦1.5¦Math.fround($fraction)¦Math.fround($extreme)¦floats[0]»",
        Type::Bool => "«true¦false»",
        Type::String => "$word",
        Type::Any => "«$oddball¦$oddball¦$oddball¦$word¦$small»",
        Type::Array => "«list¦list¦list¦halves¦sparse»",
        Type::Typed => "«words¦words¦bytes¦unsigned¦shorts¦clamped¦doubles¦floats»",
        Type::Floats => "floats",
        Type::Object => "«point¦point¦point¦flipped¦pair»",
        Type::Function => "«twice¦bump¦bump¦counter¦Math.abs»",
    }
}

/// How far an argument is from those that a function was warmed up on.
#[derive(Clone, Copy, PartialEq)]
pub enum Mood {
    Tame,
    /// Of the same type, so that it gets past the first guards.
    Edge,
    Wrong,
}

impl Writer<'_, '_> {
    /// `usual` is what the parameter gets in most tame calls, if that is an object.
    pub fn argument(&mut self, wanted: Type, usual: &str, mood: Mood) -> String {
        let is_calm = self.choices.one_in(if mood == Mood::Edge { 4 } else { 3 });
        let template = match (if is_calm { Mood::Tame } else { mood }, wanted) {
            (Mood::Tame, Type::Int) => "$small",
            (Mood::Tame, Type::Double | Type::Float32) => "$fraction",
            (Mood::Edge, Type::Int) => "$edge",
            (Mood::Edge, Type::Double | Type::Float32) => "$extreme",
            (Mood::Wrong, _) if wanted.is_number() && self.with_strings => {
                "«$word¦$word¦sneaky¦[3]¦{}¦$oddball»"
            }
            (Mood::Wrong, _) if wanted.is_number() => "«$extreme¦$fraction¦$oddball»",
            (Mood::Tame, Type::Any | Type::Bool | Type::String) => constant(wanted),
            (_, Type::Any | Type::Bool) => "«$oddball¦$word¦$extreme¦$edge¦sneaky¦{ x: 1 }»",
            (Mood::Edge, Type::String) => "$word",
            (Mood::Tame, _) if !self.choices.one_in(6) => usual,
            (Mood::Tame | Mood::Edge, _) => constant(wanted),
            (_, Type::Array) => {
                "«[]¦[$extreme, $oddball]¦[, , 1]¦words¦{ 0: 1, length: 1 }¦new Proxy([1, 2], {})¦null»"
            }
            (_, Type::Typed | Type::Floats) => {
                "«doubles¦bytes¦new Float32Array(0)¦new Uint32Array([-1, 1])¦undefined»"
            }
            (_, Type::Object) => {
                "«{}¦{ x: $extreme, y: $oddball }¦Object.create(point)¦{ get x() { return ++total; } }¦7¦null»"
            }
            (_, Type::Function) => {
                "«(x) => x / 3¦() => total++¦() => {}¦(x) => failIf(true, x)¦Math.sqrt¦undefined»"
            }
            _ => "«$small¦$oddball¦new String(\"ab\")»",
        };
        self.expand(template)
    }

    /// A statement that changes one of the globals that `code` mentions, or nothing.
    pub fn change_world(&mut self, code: &str) -> String {
        let changes: Vec<_> =
            mentioned(code).map(|global| global.change).filter(|change| !change.is_empty()).collect();
        if changes.is_empty() || self.choices.one_in(3) {
            return String::new();
        }
        let template = self.choices.pick(&changes);
        let change = self.expand(template);
        if change.is_empty() {
            return change;
        }
        // An earlier change may have frozen what this one assigns.
        let change = format!("try {{ {change}; }} catch {{}}");
        if mentions(code, "meddle") || mentions(code, "meddler") {
            return format!("changes.push(() => {{ {change} }}), patience = {};\n", self.choices.below(4));
        }
        change + "\n"
    }

    pub fn declare_world(&mut self, code: &str) -> String {
        let mut declarations = String::new();
        for global in GLOBALS.iter().rev().filter(|global| !global.declaration.is_empty()) {
            if mentions(code, global.name) || mentions(&declarations, global.name) {
                declarations.insert_str(0, &(self.expand(global.declaration) + "\n"));
            }
        }
        declarations
    }
}

/// Statements that report the globals that `code` mentions.
pub fn report_state(code: &str) -> String {
    let states = mentioned(code).filter(|global| !global.state.is_empty());
    states.map(|global| format!("report({});\n", global.state)).collect()
}

fn mentioned(code: &str) -> impl Iterator<Item = &'static Global> {
    GLOBALS.iter().filter(|global| mentions(code, global.name))
}

fn mentions(code: &str, name: &str) -> bool {
    let in_word = |letter: char| letter.is_ascii_alphanumeric();
    code.contains(name)
        && code
            .match_indices(name)
            .any(|(at, _)| !code[..at].ends_with(in_word) && !code[at + name.len()..].starts_with(in_word))
}
