//! Templates for expressions. Beside each idiom that optimizers match on stand its near misses.
//!
//! A number's template must give no string unless its holes do, and none may store a sum.

use super::scope::Type;

/// Nothing for a type whose only expressions are names.
pub fn of(wanted: Type) -> &'static [&'static str] {
    match wanted {
        Type::Int => INTS,
        Type::Double => DOUBLES,
        Type::Float32 => FLOATS,
        Type::Bool => BOOLS,
        Type::String => STRINGS,
        Type::Any => ANYTHING,
        Type::Array | Type::Typed | Type::Floats | Type::Object | Type::Function => &[],
    }
}

const INTS: &[&str] = &[
    "$int «+¦-» $int",
    "$int «+¦-¦*» $int",
    "$int «+¦-¦*» $small",
    "$int «&¦|¦^» $int",
    "$int «<<¦>>¦>>>» «$int¦$small¦0¦31¦32¦33»",
    "«-¦~¦+¦~~»$int",
    "$bool ? $int : $int",
    // Identities that hold for some values only.
    "$int «*¦*¦+¦-¦/¦%¦&¦|¦^» «0¦0¦1¦(-1)»",
    "«0¦0¦1¦-1» «*¦-¦/¦%¦>>>» $int",
    "$int1 «-¦^¦/¦%¦&¦*» «$int1¦$int2»",
    "($int «+¦*¦<<¦^» $small1) «-¦/¦>>¦>>>¦^» «$small1¦$small»",
    // Division, which is sometimes a shift or a mask.
    "$int % «2¦4¦16¦3¦10¦(-4)¦$int»",
    "«($int / «2¦4¦3¦(-1)¦$int») | 0¦($int * 4) / «2¦4¦(-2)»»",
    // Truncation, and sums and products that it must not reach into.
    "($int «+¦-¦*» «$int¦$edge») «| 0¦>> 0¦>>> 0¦& 255»",
    "($int * «1234567891¦2147483647¦65537¦$int1 * $int1»«¦ + $small») | 0",
    "($double «+¦-» «$small¦$double¦$int») «| 0¦>> 0»",
    "($int1 / 2 + «$int1 / 2¦$small») | 0",
    "«$double¦$number» «| 0¦>>> 0¦& 65535¦<< 1»",
    // Ranges.
    "($int & «255¦65535¦2147483647¦(-2)») «+¦*¦-» «($int & 1023)¦$small¦$edge»",
    "($int >>> «0¦1¦16¦$int») «+¦%¦-¦>>» $int",
    "Math.abs(«$int¦$int | 0¦$int1 - $int2»)«¦¦ | 0¦ % 4»",
    "Math.«min¦max»($int, «$int¦$small¦$int, $int»)",
    "Math.min(Math.max($int, «0¦-1¦$small»), «255¦3¦$small»)",
    "«Math.imul($int, «$int¦$edge»)¦Math.clz32($int)¦Math.sign($int)»",
    "Math.«floor¦ceil¦round¦trunc»(«$double¦$int / «2¦4¦(-3)»»)",
    "«+$bool¦$bool + $int¦$bool | 0¦$int1 «||¦&&¦??» $int»",
];

const DOUBLES: &[&str] = &[
    "$double «+¦-» $double",
    "$double «+¦-¦*¦/» $double",
    "$double «+¦-¦*¦/¦%» $number",
    "$int «/¦*¦+» «$fraction¦$double»",
    "$int / «$int¦2¦4»",
    "«-¦-¦+»$double",
    "$bool ? $double : $number",
    "$double «+¦+¦-¦*¦/» «0¦0¦(-0)¦1¦(-1)¦2¦0.5»",
    "«0¦-0¦1» «+¦-¦*¦/» $double",
    "$double1 «-¦/¦+¦*» «$double1¦$double2»",
    "($double «+¦*» $fraction1) «-¦/¦+¦*» «$fraction1¦$fraction»",
    "Math.«min¦max»($double, «$double¦0¦-0¦$number, $number»)",
    "Math.«max¦max¦min»($double1, Math.«min¦min¦max»(«$double1, $double2¦$double2, $double1¦$double, $fraction»))",
    "Math.«abs¦sqrt¦floor¦ceil¦round¦trunc¦sign¦fround»($double)",
    "Math.«abs¦sqrt¦floor¦ceil¦round¦trunc»(«-$double¦$double1 * $double1¦Math.abs($double)¦$double + 0.5»)",
    "Math.«$(sin¦abs)¦$(cos¦ceil)¦$(tan¦trunc)¦$(asin¦sign)¦$(acos¦round)¦$(atan¦floor)¦$(exp¦fround)¦$(log¦sqrt)»($double)",
    "Math.«$(sinh¦abs)¦$(cosh¦abs)¦$(tanh¦sign)¦$(asinh¦ceil)¦$(acosh¦sqrt)¦$(atanh¦round)¦$(cbrt¦sqrt)¦$(expm1¦floor)\
     ¦$(log1p¦trunc)¦$(log2¦clz32)¦$(log10¦clz32)¦$(f16round¦fround)»($double)",
    "«Math.«$(pow¦min)¦$(atan2¦max)¦$(hypot¦imul)»($number, «$number¦2¦0.5¦-1»)¦$double1 $(**¦*) «2¦0.5¦$small»\
     ¦$double * Math.«$(random¦max)()¦PI¦SQRT2»»",
    "$float",
];

const FLOATS: &[&str] = &[
    "Math.fround($float «+¦-¦*¦/» $float)",
    "Math.fround($float «+¦-¦*¦/» $float)",
    "Math.fround(«Math.sqrt($float)¦Math.abs($float)¦-$float¦$number»)",
    "$bool ? $float : «$float¦$float¦$int¦$double»",
    // Each of these has a step that single precision would get wrong.
    "Math.fround($float «+¦-¦*» $float «+¦+¦-¦*¦/» $float)",
    "Math.fround($float «+¦*¦/» «0.1¦0.5¦Math.fround(0.1)¦16777217¦$int¦$double»)",
    "Math.fround(«$float % $float¦Math.«min¦max»($float, $float)¦Math.«floor¦round¦ceil»($float)»)",
];

const BOOLS: &[&str] = &[
    "$number1 «<¦<=¦>¦>=» $number",
    "$number «<¦<=¦>¦>=¦===¦!==¦==¦!=» $number",
    "$number1 «<¦>¦<=¦>=» «$small¦0¦$edge»",
    // These go both ways during a warm-up, so neither side is pruned.
    "$int1 & «1¦1¦2»",
    "$int1 & «1¦1¦2»",
    "$number1 «<¦>» «2¦3¦4»",
    "!($number1 «<¦<=¦>¦>=¦===» $number)",
    "$number1 «===¦!==¦<=¦<» $number1",
    "$bool «&&¦||» $bool",
    "«!¦!!»$number",
    "($int1 «+¦+¦-¦*» «1¦$small¦$int») «>¦<¦>=» «$int1¦0¦$small»",
    "(($int1 + «1¦64¦$int») | 0) «>¦<¦>=» «$int1¦0¦200»",
    "«($int >>> 0) «<¦>» «($int >>> 0)¦$small¦2147483647»¦Math.abs($int1) «>=¦<» 0¦$int % 2 === «0¦1¦-1»»",
    "«1 / $number < 0¦Object.is($number, «-0¦NaN¦$number»)¦«isNaN¦isFinite¦Number.isInteger»($number)»",
    "«typeof $any «===¦!==» \"«number¦undefined¦object¦string¦boolean¦function»\"¦$any «==¦===¦!=» «null¦undefined¦$any»»",
];

const STRINGS: &[&str] = &[
    "$string + «$string¦$number¦$any»",
    "«String($number)¦\"\" + $number¦`${$number}:${$string}`¦typeof $any»",
    "$string.«charAt($index)¦slice($small)¦substring($int, $small)¦toUpperCase()¦trim()»",
    "String.fromCharCode(97 + ($int & 15))",
    "$bool ? $string : $string",
];

const ANYTHING: &[&str] = &[
    "$bool ? $any : $any",
    "$bool ? «null¦undefined» : «undefined¦null¦$oddball¦$number»",
    "$any «??¦||¦&&» $any",
    "«$value¦$bool¦$text¦$oddball¦void $number¦typeof $any¦$any1?.x»",
];

pub const HELPER_CALLS: &[&str] = &[
    "HELPER($value, $value)",
    "HELPER($value, $value)",
    "$number «+¦-¦*» HELPER($value, $value)",
    "HELPER(«$value¦$value, $value, $value¦»)",
    "HELPER.«call(null, $value, $value)¦apply(null, [$value, $value])¦bind(null, $value)($value)»",
];

pub const FLOAT_LOADS: &[&str] =
    &["$floats[$slot]", "$floats[$index]", "Math.fround($floats[0] «+¦*¦/» $floats[$slot])"];

pub const DYNAMIC_LOADS: &[&str] = &[
    "«+¦-¦~»$any",
    "$any «-¦*¦|¦>>>¦%» «$number¦$any»",
    "+($any + $any)",
    "+($any «<¦>=¦==¦===¦!=» $any)",
    "(typeof $any).«length¦charCodeAt(0)»",
    "typeof $any1 === \"number\" ? $any1 : $number",
    "$any1 «== null¦=== undefined¦=== null» ? $small : +$any1",
    "$any ? $number : $number",
];

pub const ARRAY_LOADS: &[&str] = &[
    "$array[$index]",
    "$array[$slot]",
    "$array.length",
    "$array1[«$array1.length - 1¦$int % $array1.length¦$array2.length - 1»]",
    "$int1 «>= 0 && $int1 <¦>= 0 && $int1 <=¦<¦< 9 && $int1 <» $array1.length ? $array1[$int1] : $small",
    "«[$value, $value]¦[$value, , $value]»[$slot]",
    "$array[$index] «?? $small¦| 0¦=== undefined ? 1 : 2»",
    "«new Array(«$int1 & 7¦$small & 7¦$int1 % 8»)«.length¦[$slot] ?? 1»¦+Array.isArray(«$array¦$bool ? $array : $any¦spy»)»",
    "«$array.indexOf($number)¦+($slot in $array)¦+$array.includes($number)¦Math.max.apply(null, $array)»",
];

pub const TYPED_LOADS: &[&str] = &[
    "$typed[$slot]",
    "$typed[$index]",
    "$typed.length",
    "$typed[0] «+¦-¦>>>¦*» $typed[$slot]",
    "$int1 «>= 0 && $int1 <¦>= 0 && $int1 <=¦<» $typed1.length ? $typed1[$int1] : $small",
    "$typed1[$int «%¦&» «$typed1.length¦($typed1.length - 1)¦4»]",
];

pub const OBJECT_LOADS: &[&str] = &[
    "$object.«x¦y»",
    "$object.«x¦y¦z¦size»",
    "$object1.x «+¦-¦*» «$object1¦$object».y",
    "$object«?.x¦?.z ?? 0¦[\"x\"]¦[$bool ? \"x\" : \"y\"]»",
    "new «Point¦Pair¦Triple»($value, $value).«x¦y¦sum()¦size»",
    "«new Point($value, 1)¦new Triple(1, $value)¦pair».«sum()¦scale($value)»",
    "({ x: $value, «y¦[\"y\"]»: $value }).«x¦y¦z»",
    "+«($object instanceof «Point¦Pair¦Triple¦Object»)¦(\"«x¦z»\" in $object)¦($object === $object)¦Pair.made»",
    "«total¦limit¦loose»",
    "heir.«x¦x¦y¦z»",
];

pub const CALLS: &[&str] = &[
    "$function($value)",
    "$function($value)",
    "total «+¦-» $function($value) «+¦-» total",
    "«total¦limit¦counter()¦tally($int1)¦sumOfArguments($value, $value)¦descend($int & 3, $value)¦throughArguments($value)»",
    "«nth($int & 3, $value, $value)¦stingNext() - stingNext()»",
    "((x) => x «-¦*¦^» $number1)($value)",
    "«forward($value«¦, $value»)¦new Heir($value«¦, $value»).«x¦y»¦((...all) => all.length - all[$slot])($value, $value)»",
    "(function (x, y = $small) { return x «-¦*¦|» y; })($value«¦, $value»)",
    "[$value, $value].«reduce((x, y) => x - y * $number1)¦map((x) => x * $number1)[1]¦findIndex((x) => x > $number1)»",
];

pub const STRING_LOADS: &[&str] = &[
    "$string.length",
    "$string.charCodeAt($index)",
    "$string1.charCodeAt(«$int % $string1.length¦$string1.length - 1¦$string1.length»)«¦ | 0»",
    "+($string «<¦===¦==¦>=¦!==» $string)",
    "«+$string¦parseInt($string)¦parseFloat($string)¦$string.indexOf($string)¦+($string[$index] === \"a\")»",
];

pub const ITERATIONS: &[&str] = &[
    "Math.«max¦min»(«...$array¦$value, ...steps($value)¦...[$value, $value], $small»)",
    "[«...$array¦...steps($value)¦$value, ...$array¦...countdown»][$slot]",
    "((first, ...others) => «first - others.length¦others[$slot]»)($value«¦, $value¦, ...$array»)",
    "steps($value).next()«.value¦.done | 0»",
    "walker.next($value).value",
    "(([first, second = $small]) => first - second)(«$array¦[$value]¦steps($value)¦countdown»)",
    "(({ x, ...others }) => others.«y¦x»)({ ...point, «x¦y»: $value })",
];

/// Each gives a number, since one BigInt among numbers would make everything after it throw.
pub const BIGINTS: &[&str] = &[
    "Number(BigInt($int1 | 0) «+¦-¦*¦&¦|¦^» «BigInt($int2 | 0)¦big¦4294967296n¦-1n»)",
    "Number(BigInt.«asIntN¦asUintN»(«8¦32¦64», big «*¦-¦>>» «3n¦BigInt($int1 & 63)»))",
    "+(«big¦0n¦BigInt($int1 | 0)» «<¦>=¦==¦===¦!=» «$number¦$any¦big¦1n»)",
    "«BigInt($int1 & 1)¦big - big¦big» ? $number : $small",
    "(typeof «($bool ? big : $any)¦($bool ? marker : $any)¦-big»).length",
    "Number(combine(«big, big¦$value, $value¦big, 2n»))",
];

pub const LIBRARY: &[&str] = &[
    "«table.get($number) ?? $small¦+table.has($number)¦table.size¦new Set([$value, $value]).size»",
    "«vault¦new Vault($value)».«swap($value)¦doubled»",
    "+Vault.holds(«$object¦vault¦spy»)",
    "«spy.«x¦y¦z»¦Reflect.get($object, \"x\")¦+(\"x\" in spy)¦+(spy instanceof Point)»",
    "«$object[marker] ?? $small¦({ [marker]: $value })[marker]¦+{ [Symbol.toPrimitive]: () => $value }»",
    "«JSON.parse(JSON.stringify([$value]))[0]¦tagged`a${$value}b`¦view.get«Int16¦Uint32¦Int8»($slot)»",
    "«+/\\d|^a/.test($string)¦$string1.search(/[.-]/)¦String($number).replace(/(\\d)\\1?/g, \"$&$&\").length»",
];
