//! Templates for statements: first those that any function may have, then those of each theme.
//!
//! A loop's trips depend on nothing that its body can change, or on a length, and no array grows
//! past a dozen elements.

pub const ASSIGNMENTS: &[&str] = &[
    "$place $assign $value;",
    "$place $assign $value;",
    "$place = $value;",
    "«$place++¦$place--¦++$place¦$place = $place2++ - --$place2»;",
    "$place «%¦/¦<<¦>>¦>>>¦&¦|¦$(**¦*)»= $number;",
];

pub const BRANCHES: &[&str] = &[
    "if ($bool) {\n$block\n}",
    "if ($bool) {\n$block\n} else {\n$block\n}",
    "if ($bool) {\n$block\n} else {\n$block\n}",
    "if ($bool) return $value;",
    "switch («$int & 3¦$int1 % 3¦$number») {\ncase 0: {\n$block\n}\ncase «1¦2¦-1»: {\n$block\nbreak;\n}\ndefault: {\n$block\n}\n}",
    "$v: {\n$block\nif ($bool) break $v;\n$place $assign $value;\n}",
];

pub const LOOPS: &[&str] = &[
    "for (let $i = 0; $i «<¦<=» «3¦4¦6»; $i++) {\n$body\n}",
    "for («let¦var» $i = 0, $v = $int & 7; $i «<¦<=¦!==» $v; $i++) {\n$body\n}",
    "for (let $i = «4¦$int & 7»; $i «>¦>=» «0¦-2»; $i«--¦ -= 2») {\n$body\n}",
    "for (let $i = «$int % 4¦-2¦0.5»; $i < 5; $i += «1¦2¦1.5») {\n$body\n}",
    "for (let $i = «2147483644; $i <= 2147483647; $i++¦-2147483645; $i >= -2147483648; $i--¦1; $i > 0; $i <<= 8\
     ¦2147483645; $i > 0; $i = ($i + 1) | 0¦1; $i < 1e12; $i *= 1000») {\n$body\n}",
    "let $i = 0;\nwhile («$i++ < 4¦++$i < 5¦$i++ < 6 && $bool») {\n$body\n}",
    "let $i = «3¦5»;\ndo {\n$body\n} while («--$i¦$i-- > 0»);",
    "for (let $i = 0; ; $i++) {\nif ($i «>¦>=¦===» 4) break;\n$body\n}",
    "for (const $i of «[$value, $value, $value]¦[1, 2, $edge]¦[1, 2, 3, $extreme]») {\n$body\n}",
    "for (const $v in «{ x: 1, y: 2, z: 3 }¦[1, , 3, 4]») {\n$place ^= $v.charCodeAt(0);\n$body\n}",
    "$v: for (let $v1 = 0; $v1 < 3; $v1++) {\nfor (let $i = 0; $i < 2; $i++) {\nif ($i + $v1 > $number1) «continue¦break» $v;\n$body\n}\n}",
];

/// Loops whose test, step and exit disagree, and what is left of their variables afterwards.
pub const ODD_LOOPS: &[&str] = &[
    // The counter moves away from its limit, so only the exit in the body ends the loop.
    "let $i = «0¦$int1 & 7¦-2147483645¦2147483644», $v = 0;\nfor (; $i «<¦<=¦!==¦>» «10¦$small¦$edge»; $i «-= 1¦+= 1¦-= 3¦+= 1073741824¦*= -2») {\nif (++$v > 5) break;\n$body\n}\n$place $assign $i;",
    "let $v = 0;\nfor (let $i = $int1 | 0; $i «<¦<=¦>¦>=» «$int2¦$edge»; $i«++¦--¦ += $int2 | 0¦ = ($i + $edge) | 0») {\nif ($v++ > 4) break;\n$place = «$i + 1¦$i - 1¦$i >>> 0¦-$i¦$i % 4¦$i < 0 ? 1 : 2»;\n}",
    // The step depends on a branch, or the test is of another variable.
    "let $i = 0, $v = «0¦$int1 | 0¦2147483640»;\nwhile ($i < 5) {\n$i++;\nif ($bool) «$v += $small¦$v -= $i¦continue¦$v = -$v»;\n$v++;\n}\n$place $assign «$v¦$v - $i¦$v | 0»;",
    "let $v = «0¦$int1¦$edge»;\nfor (let $i = 6; $i > 0; $i--, $v «+=¦-=¦<<=» «1¦$small¦$edge») {\nif ($v «>¦<¦===» $number1) break;\n}\n$place = «$v¦$v >>> 0¦1 / $v»;",
    // Each exit sees the variables at another point of the trip.
    "let $v1 = $value, $v2 = $small, $i = 0;\nfor (;;) {\n$v2 = $v1;\nif (++$i > 4) break;\n$v1 = $v1 «-¦*¦^» $number1;\nif ($v1 «<¦>» «$edge¦$small») break;\n}\n$place = «$v2¦$v1 - $v2¦$v2 * $i»;",
    "let $v = $int1 | 0, $i = 0;\ntry {\nfor (; $i < 5; $i++) {\n$v = «$v * 3¦$v - $edge¦$v / 2»;\nfailIf($i === ($int2 & 7), 0);\n$v «|= 0¦>>>= 0¦++»;\n}\n} catch {\n$place $assign $i;\n}\n$place $assign $v;",
];

pub const LOOP_EXITS: &[&str] = &["if ($bool) «break¦continue»;"];

pub const EXCEPTIONS: &[&str] = &[
    // The handler reads a variable that has several values, at several calls.
    "let $v = $small;\ntry {\n$v1: {\nopaque($int1 & 1);\nopaque(0);\n$v = «$small¦$v + 1¦$int2 | 0»;\nopaque($int1 & 2);\nopaque(0);\n}\n} catch {\n$place $assign $v;\n}",
    "try {\n$block\nif ($bool) throw $value;\n$place $assign $value;\n} catch ($v) {\n$place = $v instanceof Error ? -1 : $v;\n}",
    "try {\n$place1 = $value;\n$place1 = failIf($bool, $value);\n} catch «($v) ¦»{\n$block\n}",
    "try {\n$block\nif ($bool) «return¦throw» $value;\n} finally {\n$block\n}",
    "try {\n$place = ($bool ? null : point).x;\n$block\n} catch ($v) {\n$place = +($v instanceof TypeError);\n} finally {\n$place++;\n}",
    "try {\nconst $v1 = () => «$v¦{ $v; return 1; }¦typeof $v === \"number\"»;\nif ($number1 «< -3¦> 1000¦=== 0») $place = +$v1();\nlet $v = $value;\n$place = +$v1();\n} catch ($v2) {\n$place = -($v2 instanceof ReferenceError);\n}",
    "try {\nif ($bool) $place = $v;\nlet $v = $value;\n$place $assign $v;\n} catch ($v1) {\n$place = +($v1 instanceof ReferenceError);\n}",
];

pub const INTEGERS: &[&str] = &[
    "$place = «$int «&¦|¦^» $int¦$int «-¦*¦%» $int»;",
    "const $v = ($int1 & 3) + 1, $v1 = $int2 | 0;\n$place = «$v1 % $v === 0 ? $v1 / $v : $v1¦($v1 % $v) - (($v1 * $v) / $v)¦$v1 % $v - (($v1 / $v) | 0)»;",
    // The exact value is needed only on a path that is rarely taken, or only by a bailout.
    "const $v = $int1 «-¦*¦- -» $int2;\nif ($int1 «< -5¦> 1000¦=== $edge») return $v;\n$place = $v | 0;",
    "const $v = $int1 «-¦*¦- -» $int2;\n$place = «$int1 * $int2¦$int2 - 1¦-$int1»;\n$place = «$v | 0¦($v / 2) | 0¦$v >>> 1»;",
    // What a test says about its operands.
    "if ($int1 «<¦<=¦>¦>=» «2147483647¦2147483646¦0¦$int2¦-2147483648») $place = «$int1 - -1¦$int1 - 1¦-$int1¦$int1 % 4¦$int1 >>> 0»;",
    "if ($int1 «<¦<=¦>¦>=» $small1) $place = $int1 «<¦<=¦>¦>=¦===» $small1 ? $int2 : $small;",
    "const $v = ($int1 + «64¦1¦$edge») | 0;\nif ($v «<¦>=» «200¦0») $place = «$int1 < 136 ? 1 : 2¦$v - 1000¦$v < 0 ? 1 : 2¦$v >>> 0»;",
    "const $v = ($int & 2147483647) + «1¦64¦($int & 255)» | 0;\n$place = «$v < 0 ? 1 : 2¦$v % 4¦Math.abs($v)¦$v >>> 0»;",
    "let $v = $small;\nfor (let $i = 0; $i < «4¦6»; $i++) {\n$v = $v «* 1000¦- -1073741824¦- 1073741824¦* $int1¦- $int1»;\n}\n$place = $v;",
    "for (let $i = 0; $i < 4; $i++) {\n$place1 = (Math.imul($place1, 31) + «$i¦$int») | 0;\n}",
    "«$int1 * $int2¦$int1 - 1¦+$int1¦$int1 | 0»;",
];

pub const MERGES: &[&str] = &[
    LOOP_ON_LOADED_VALUES,
    "let $v = $int1;\nif ($bool) $v = «$v / 2¦$fraction¦$double1¦-0»;\n$place $assign $v;",
    "let $v = «0¦$int1»;\nfor (let $i = 0; $i < 5; $i++) {\n$v = $i «===¦>» «3¦$int1» ? «$v / 2¦$double1¦undefined» : $v - 1;\n}\n$place = $v;",
    "const $v = $place1;\n$place1 = $place2;\n$place2 = $v;",
    "let $v1 = $int1 | 0, $v2 = $small;\nfor (let $i = 0; $i < «3¦4¦($int2 & 7)»; $i++) {\n«const $v = $v1;\n$v1 = $v2;\n$v2 = $v;¦[$v1, $v2] = [$v2, $v1];»\n}\n$place = $v1 - $v2 * 2;",
    "let $v1 = $value, $v2 = $value, $v3 = $value;\nfor (let $i = 0; $i < «4¦5¦($int1 & 7)»; $i++) {\nconst $v = $v1;\n$v1 = $v2;\n$v2 = $v3;\n$v3 = $v«¦ - 1»;\n}\n$place = $v1 - $v2 * 2;",
    // The loop reads a value before it writes it, and may bail out in between.
    "let $v = $value;\nfor (let $i = 0; $i < 4; $i++) {\n$place $plus $v;\n$v = $i;\n$place $assign $number1 * $i;\n}",
    "let $v1 = $number1, $v2 = $number2;\nfor (let $i = 0; $i < 4; $i++) {\n$v1 = $v1 «-¦*» 2;\n$v2 = $v2 «-¦^» $i;\n}\n$place = $v1 - $v2;",
    "$place = «$double1 | 0¦Math.floor($double1)¦($double1 * 2) - 1¦$int1 / $int2 - 1»;",
    "const [$v1, $v2 = $small] = [$value«¦, $value»];\n$place = $v1 - $v2;",
];

pub const FLOATS: &[&str] = &[
    "$floats[$slot] = «$float¦$float «+¦-¦*¦/» $float¦$float + $float + $float¦$float * 0.1»;",
    "$floats[$slot] «$plus¦*=¦/=» $float1;",
    "let $v = $float;\nfor (let $i = 0; $i < 4; $i++) {\n$v = «Math.fround($v «+¦*¦-» $float1)¦$v - $float1¦Math.fround($v * $floats[$i])»;\n}\n$place = «Math.fround($v)¦$v»;",
    // A bailout or a handler sees the double, between the operation and its rounding.
    "const $v = $float1 «-¦*¦/» $float2;\nif ($double1 «< -3¦> 1000¦!== $double1») return $v;\n$place = Math.fround($v);",
    "const $v = $float1 «-¦*¦/» $float2;\n$place = $floats[$index];\n$floats[0] = $v;",
    "let $v = $float1 * $float2;\ntry {\nfailIf($bool, 0);\n$v = Math.fround($v);\n} catch {\n$place = $v;\n}\n$floats[1] = $v;",
];

pub const DYNAMIC: &[&str] = &[
    "const $v = «null¦$oddball¦$small¦$word»;\n$place $assign (typeof $v).«length¦charCodeAt(0)»;",
    "let $v;\nif ($int1 & «1¦2») $v = null;\n$place = «(typeof $v).length¦$v === null ? 1 : 2¦+$v»;",
    "const $v = $int1 & 1 ? «null : undefined¦undefined : null¦null : 0¦undefined : false»;\n$place = «+$v¦(typeof $v).length¦$v === null ? 1 : 2»;",
    "let $v«¦ = null¦ = undefined»;\nif ($bool) $v = «null¦undefined¦$oddball¦$any»;\n$place = «$v === null ? 1 : 2¦+$v¦(typeof $v).length¦$v === undefined ? 1 : 2»;",
    "let $v = $oddball;\nfor (let $i = 0; $i < 4; $i++) {\n$place «-=¦^=» «$v¦$v === null¦!$v¦(typeof $v).length»;\n$v = «$oddball¦$i¦$any»;\n}",
    "if ($any1 «==¦!=» null) $place = «(typeof $any1).length¦typeof $any1 === \"undefined\" ? 1 : 2¦+$any1»;",
    "switch («typeof ¦»$any) {\ncase «\"number\"¦null¦1»:\n$place++;\ncase «\"object\"¦undefined¦true»:\n$place $assign $value;\n}",
    "$place «||¦&&¦??»= $value;",
    "«+$any1¦$any1 - 1¦$any1 < 1¦$any1 | 0¦$any1.x»;",
];

pub const ARRAYS: &[&str] = &[
    "$array[$slot] $assign $value;",
    "if ($array1.length < 12) «$array1.push($value)¦$array1[$array1.length] = $value»;",
    "«$array.pop()¦$array.length = $int & 3¦delete $array[$slot]¦$array.reverse()¦$array.shift()»;",
    "for (let $i = «0¦0¦1¦-1¦$int1 % 3»; $i «<¦<¦<=» $array1.length«¦¦ - 1»; $i++) {\n$place $plus $array1[$i«¦¦ + 1¦ - 1¦ + $int1»];\n}",
    "for (let $i = 0, $v = $array1.length; $i < $v; $i++) {\n$place $plus $array1[$i];\n$body\n}",
    "for (let $i = $array1.length«¦ - 1¦ - 1»; $i >= «0¦0¦-1»; $i--) {\n$array1[$i & 7] = $array2[$i];\n}",
    // Two names that may be one array.
    "for (let $i = 0; $i < 4; $i++) {\nif ($array1.length < 12) «$array1.push($i)¦$array1[$array1.length] = $i»;\n$place $plus $array2.length;\n}",
    "const $v = [«¦1»];\nfor (let $i = 0; $i < 5; $i++) {\n$place $plus $v.length;\n«$v.push($i)¦$v[$v.length] = $i»;\n}",
    "$place1 = $array1[0];\n$array2[«0¦$slot»] = $value;\n$place1 -= $array1[0];",
    "for (const $i of $array) {\n$body\n}",
    "if (Array.isArray(«$array¦$int1 & 1 ? $array : $int1»)) $place $assign $value;",
    "const $v = [$number1, $value];\nlengthen($v, $number1 «< -3¦> 1000»);\n$place = ((x, y, z = 1) => x - y * z)«.apply(null, $v)¦(...$v)»;",
    "const $v = [$value, , $value];\nif ($bool) $v[1] = $value;\n$place = «$v[1]¦+(1 in $v)¦$v[$index]»;",
    "const $v = [[$value], [$value, $value]], $v1 = $v[$int & 1];\n$v[«0¦1»] = $array;\n$place = $v1[0];",
];

pub const TYPED_ARRAYS: &[&str] = &[
    "const $v = «bytes¦shorts¦clamped¦$typed1», $v1 = $int1 | 0;\n$v[«0¦1»] = «$v1¦$v1 * 100»;\n$place = $v[0] - $v[1];",
    "const $v = «words¦unsigned¦$typed1», $v1 = «bytes¦shorts», $v2 = $v[0];\n$v1[0] = $int1 | 0;\n$place = $v[0] - $v2;",
    "const $v = $typed1, $v1 = $int1 >> 6, $v2 = «$v1¦$int2 >> 6»;\n$place = $v[0] - $v[«$v1 + $v2¦$v1 - $v2¦($int1 & -2147483647) + ($int2 & -2147483647)»];",
    // Small numbers give 0, and some large ones the least int32, which wraps to 0 when it is doubled.
    "const $v = $typed1, $v1 = (($int1 ^ ($int1 >> 31)) >> 6) << 31;\n$place = $v[0] - $v[$v1 + «$v1¦($v1 | 1)»];",
    "$typed[«$slot¦$index»] $assign $value;",
    "$typed1[$slot1] = «$value¦$edge¦$double1¦$int1 * 100»;\n$place = $typed1[$slot1];",
    "$place1 = $typed1[0];\n$typed2[«0¦1»] = $value;\n$place1 -= $typed1[0];",
    "$place1 = «words¦bytes»[0];\n«bytes¦shorts¦unsigned»[0] = $value;\n$place1 -= «words¦bytes»[0];",
    "for (let $i = «0¦0¦-1¦$int1 % 3»; $i «<¦<¦<=» $typed1.length; $i++) {\n$place $plus $typed1[$i«¦¦ + 1¦ - 1»];\n}",
    "$place1 = $typed1[0];\n$place1 -= $typed1[«$int1 + $int1¦$int1 + $int1¦$int1 - $int2¦($int1 & 2147483647) + $int2»];",
    "for (let $i = 0; $i < 4; $i++) {\n$typed1[$i] = $typed2[0] «+¦*¦-» $number;\n}",
    "«$typed[$slot]++¦--$typed[$slot]¦$typed.fill($value)¦clamped[$slot] = $number»;",
];

/// Loaded values stay boxed until a loop wants them as numbers, and one is used again after it.
const LOOP_ON_LOADED_VALUES: &str = "let $v1 = «$object1.x¦total¦list[0]», $v2 = «$object1.y¦limit¦list[1]»;\nconst $v = «$v1¦$v2¦$v2»;
for (let $i = 0; $i < 4; $i++) {\n$v1 -= $i;\n$v2 «-=¦^=» 2;\n}\n$place = «[$v, $v1][0]¦($v ? $v1 : 1)¦$v» - $v1 * $v2;";

pub const OBJECTS: &[&str] = &[
    LOOP_ON_LOADED_VALUES,
    "«total++¦$object2.y++»;\nfor (let $i = 0; $i < 3; $i++) {\n$place $plus $object1.x;\n}",
    "$object.«x¦y¦x¦y¦z» $assign $value;",
    "$place1 = $object1.x;\n$object2.«x¦x¦y» = $value;\n$place1 -= $object1.x;",
    "$place1 = $object1.x;\n«touch($object2)¦[$object2].forEach(touch)»;\n$place1 -= $object1.x;",
    "for (let $i = 0; $i < 4; $i++) {\n$place $plus $object1.«x¦y¦size»;\n«$object2.x = $i¦touch($object2)¦total = $i¦$object2.z = $i»;\n}",
    "const $v = «{ x: $value }¦new Point($value, 1)¦{}¦Object.create(point)»;\nif ($bool) $v.«y¦z» = $value;\n$place = $v.«x¦y¦z»;",
    "const $v = $bool ? $object : «$object¦{ y: $value, x: 2 }¦new Pair($value, 3)»;\n$place $assign $v.«x¦y»;\n$place $assign $v.«x¦y»;",
    "$place = $object1.x;\nif ($bool) $place = $object1.y;",
    "for (let $i = 0; $i < 4; $i++) {\nconst $v = $i & 1 ? «point¦$object1» : «holder.item¦holder.item¦flipped»;\n$place $plus $v.x;\nif ($i & 1 | $number > 1000) $place $plus $v.y;\n}",
    "$place $assign «elder¦elder¦$object» instanceof Point ? $small : $value;",
    "const { x: $v1, y: $v2 } = $object;\n$place = $v1 - $v2;",
    // These move an object's last reference about, to test the counts.
    "const $v = holder.item;\n«holder.item = { x: $value }¦[holder].forEach(refill)¦refill(holder)»;\n$place = $v.x;",
    "const $v = { x: $value };\nholder.item = $v;\n$place = $number1 «*¦-» $v.x;",
    "let $v = null;\nfor (let $i = 0; $i < 3; $i++) {\n$v = { x: $i - $number1, next: $v };\n}\nif ($bool) $place = $v.next.x;",
    "const $v = { x: $value };\n$v.self = $v;\n$block\n$place = $v.self.x;",
    "«total $assign $value¦limit = $value¦delete $object.z¦$object.x++»;",
];

/// Things that need not be made, stores that nothing sees, and the bailouts and escapes that show them.
pub const ALLOCATIONS: &[&str] = &[
    "let $v = «{ x: $number1, y: 0 }¦point¦new Point(0, $number1)»;\nfor (let $i = 0; $i < «4¦($int1 & 7)»; $i++) {\n$v = «plus($v, { x: $i, y: $number2 })¦{ x: $v.y, y: $v.x - $number2 }»;\n}\n$place = $v.x - $v.y;",
    "let $v = [$number1, 1];\nfor (let $i = 0; $i < 4; $i++) {\n$v = [$v[1], $v[0] «-¦*¦^» $number2];\n}\n$place = $v[«0¦1»];",
    "const $v = «{ x: $number1, y: $number2 }¦new Point($number1, $number2)», $v1 = «$v¦$v¦{ x: 1, y: 2 }»;\n$place = $number1 «*¦-» $number2;\n$v1.x = $value;\n$place $assign $v.x;",
    "const $v = { x: $number1 };\n$v.y = $number1 «*¦-» $number2;\nif ($number1 «< -3¦> 1000¦=== 0») «holder.item = $v¦touch($v)¦return $v.y»;\n$place = $v.x - $v.y;",
    "const $v = $bool ? { x: $number1, y: 1 } : { «x: 2, y: $number2¦y: 2, x: $number2» };\n$place = $v.x «*¦-» $v.y;",
    "const $v = «{ x: $number1 }¦[$number1]»;\n$block\n$place = $v.x ?? $v[0];",
    "const $v = { x: 0 };\nfor (let $i = 0; $i < 4; $i++) {\n$v.x = $v.x «-¦*¦^» $number1;\n$body\n}\n$place = $v.x;",
    "const $v = { x: $number1 }, $v1 = { item: $v };\n«$v.back = $v1;¦»\n$place = $number1 * $number2;\n$place $assign $v1.item.x;",
    "let $v1 = $number1;\nconst $v = () => $v1;\n$v1 «-¦*»= $number2;\n$place = $number1 «< -3¦> 1000» ? $v() : $v1;",
    "$object1.x = $small;\n«$place = $number1 * $number2;¦$place = $object2.x;¦$object2.x = 2;¦»\n$object1.x = $number1;",
    "total = $small;\n«$place = $number1 - $number2;¦$place = total;¦»\ntotal = $number1;",
];

/// Code that runs where none is expected, in the middle of a loop that has been compiled. `meddle` makes the next
/// of the program's changes to its globals.
pub const MEDDLING: &[&str] = &[
    "for (let $i = 0; $i < 4; $i++) {\n$place $plus «$object1.«x¦y¦z¦size»¦heir.x¦total¦limit¦loose¦pair.sum()¦twice($i)¦Math.abs(-$i)¦+($object1 instanceof Point)»;\n«meddle()¦$place -= meddler¦$place -= meddler.x¦meddler.x = $i»;\n}",
    "for (let $i = 0; $i < $array1.length; $i++) {\n«meddle()¦$place -= meddler¦meddler.x»;\n$place $plus $array1[$i];\n}",
    "for (let $i = 0, $v = $array1.length; $i < $v; $i++) {\n«$array1[$i & 3] = $i - meddler¦$place -= $array1[$i] * meddler¦$place -= $array1[$i + meddler.x - 1]»;\n}",
    "$place1 = «$object1.x¦$array1[1]¦$array1.length¦total»;\n«meddle()¦meddler < 1¦meddler.x++¦`${meddler}`¦[1].forEach(meddle)¦$array1[meddler]»;\n$place1 -= «$object1.x¦$array1[1]¦$array1.length¦total»;",
    "$place = $array1.«map((x) => x - meddler).length¦filter((x) => x > meddler).length¦reduce((x, y) => x - y * meddler, 0)¦indexOf(3, meddler)¦slice(meddler).length¦findIndex((x) => x > meddler.x + 2)»;",
    "for (const $i of $array1) {\n$place $plus $i - meddler;\n}",
    "const $v = { x: $number1, y: 1 };\nfor (let $i = 0; $i < 4; $i++) {\n$v.x -= meddler;\nif ($number1 «< -3¦> 1000¦=== 0») holder.item = $v;\n$v.y = $v.x;\n}\n$place = $v.y - holder.item.x;",
];

pub const CLOSURES: &[&str] = &[
    "total $assign $value;",
    "const $v = $array.«map¦filter»((x, at) => x «-¦*¦>¦&» «$number1¦at»);\n$place = «$v.length¦$v[$slot]»;",
    "$array.«forEach¦some¦every¦find¦findIndex»((x) => {\n$place $assign x;\nreturn $bool;\n});",
    "const $v = «() =>¦function ()» {\n$place1 $assign $value;\n};\n$place = $place1;\n«$v()¦[1].forEach($v)¦if ($bool) $v()»;\n$place $assign $place1;",
    "let $v1 = $value;\nconst $v = () => «$v1++¦($v1 = $v1 / 2)»;\nfor (let $i = 0; $i < 4; $i++) {\n$place $plus $v1;\n«$v()¦[1].forEach($v)¦$v1 -= $i»;\n}",
    "const $v = () => $place1;\nfor (let $i = 0; $i < 4; $i++) {\n$place1 = $value;\n$body\n}\n$place = $v();",
    "const $v = [];\nfor («let¦var» $i = 0; $i < 3; $i++) {\n$v.push(() => $i «-¦*» $number1);\n}\n$place = $v[$int & 1]();",
    "$place1 = total;\n$function($value);\n$place1 -= total;",
    "for (let $i = 0; $i < 4; $i++) {\n$place $plus «total¦limit»;\n$function($i);\n}",
    "function $v(x) {\nreturn x «-¦*¦&» $number1;\n}\n$place = $v($value) - $v($value);",
];

pub const STRINGS: &[&str] = &[
    "let $v = $text;\nfor (let $i = 0; $i < 3; $i++) {\n$v += «$i¦$word¦$fraction»;\n}\n$place = «$v.length¦$v.charCodeAt($index)¦+$v»;",
    "for (let $i = 0; $i «<¦<¦<=» $string1.length; $i++) {\n$place1 = ($place1 * 31 + $string1.charCodeAt($i)) | 0;\n}",
    "for (const $v of $text) {\n$place ^= $v.charCodeAt(0);\n}",
    "switch ($string) {\ncase \"a\":\n$place++;\nbreak;\ncase $word:\n$place $assign $value;\n}",
];

pub const ITERATORS: &[&str] = &[
    "for (const $i of «steps($value)¦countdown¦new Set([$value, $value, 1])¦[$value, $value].values()») {\n$body\n}",
    "for (const [$v, $i] of [$value, $value].entries()) {\n$place $assign $v;\n$body\n}",
    "[$place1, $place2«¦ = $small»] = «[$place2, $place1]¦$array¦steps($value)¦countdown»;",
    "const [«$v1¦, $v1», ...$v2] = «$array¦steps($value)¦[$value, $value, $value]»;\n$place = $v1 - $v2.length;",
    // Locals and unfinished operands live across each suspension.
    "function* $v($v1) {\nfor (let $i = 0; $i < 4; $i++) {\n$v1 = $v1 «-¦*¦^» («yield $v1¦yield $number1¦$i & 1 ? yield $i : $small»);\n}\nreturn $v1;\n}
const $v2 = $v($value);\n$v2.next();\n$place = $v2.next($value).value;\n$place $assign $v2.«next¦next¦return»($value).value;",
    "const $v = (function* () {\ntry {\nyield «$value¦* steps($value)»;\n} catch ($v1) {\nyield $v1 - $number1;\n} finally {\n$place $assign $value;\n}\n})();
$v.next();\n$place = $v.«next¦return¦throw»($value).value;",
    "(async («$v¦$v = $small») => {\n$place $assign $v;\nreturn $v «-¦*» await «$value¦Promise.resolve($value)¦Promise.reject($value)»;\n})($value).then(later, later);",
    "(async () => {\nlet $v = $value;\nfor await (const $v1 of «[$value, Promise.resolve($value)]¦steps($value)») $v -= $v1;\nreturn $v;\n})().then(later, later);",
];

pub const BIGINTS: &[&str] = &[
    "big = BigInt.asIntN(«64¦70», big «*¦+¦^¦-» BigInt($int1 | 0));",
    "let $v = $bool ? «big¦0n¦-1n» : $number1;\n«$v++¦--$v¦$v = -$v¦$v = ~$v¦$v *= $v¦$v &= $v»;\n$place = Number($v);",
    "let $v = «1n¦big»;\nfor (let $i = 0; $i < 4; $i++) {\n$v = «$v * 3n¦$v - BigInt($i)¦$v << 9n¦$v / 2n»;\n}\n$place = Number($v % 1000n);",
    "try {\n$place = Number(combine($bool ? big : $number1, «big¦$any»));\n} catch ($v) {\n$place = -($v instanceof TypeError);\n}",
    "longs[$slot] «=¦+=» big;\n$place = Number(longs[0] «& 255n¦>> 40n»);",
];

pub const LIBRARY: &[&str] = &[
    "if (table.size < 12) table.set($number, $value);",
    "table.«delete($number)¦forEach((value) => { $place $assign value; })»;",
    "$place1 = $object1.x;\n«spy.x = $value¦Reflect.set($object2, \"x\", $value)¦Object.assign($object2, { x: $value })¦spy.y»;\n$place1 -= $object1.x;",
    "$object[marker] = $value;",
    "for (let $i = 0; $i < 4; $i++) {\n$place $plus «vault.swap($i)¦spy.x¦Object.create(spy)[$i] ?? 1»;\n}",
    "$place1 = words[0];\nview.set«Int32¦Uint8¦Int16»(0, $value, «true¦false»);\n$place1 -= words[0];",
    "const $v = new WeakMap([[$object1, $value]]);\n$place = $v.get($object2);",
];
