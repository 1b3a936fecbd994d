// Package ir defines Shoal's intermediate representation: structured SSA, with
// a printer, a parser and a verifier.
//
// Control flow is a tree. An instruction may hold regions, every region ends in
// a jump, and a jump names an enclosing instruction and carries values to it.
// A value is visible after its definition, in its own region and those nested
// there. Targets without goto can print the tree as it stands, vector targets
// keep a mask per region, and counted loops stay counted.
//
// One data structure serves two dialects:
//
//   - Source IR is what the front end writes and generated files store. It has
//     Go's types, pointers, closures, calls and type parameters, and its
//     operations fault as Go's do. Its text form is versioned, and every later
//     release reads it: ops may be added, and none may change its meaning.
//   - Kernel IR is one function over scalars and numbered memories, in which
//     each safety check is an instruction of its own. It exists only at run time
//     and changes freely.
//
// # Text form
//
//	shoal 1
//	global "squares" [2]u8 "0104"
//	func "abs" <1> (%0:$0) ($0) {
//		%1:$0 = zero
//		%2:bool = lt %0 %1
//		%3:$0 = if ^0 %2 {
//			%4:$0 = neg %0
//			exit ^0 %4
//		} {
//			exit ^0 %0
//		}
//		return %3
//	}
//
// An instruction is its results, its op, then whichever of these it has: a
// label or jump target (^0), a memory (&0), an integer (#1), hints (!1), a
// string ("name"), type arguments (<f32 i64>), operands (%2), a position (@"file.go":12:3, or
// @12:3 in the same file as the function's previous one) and regions, each with
// its parameters. A function's native bodies follow it, each with its language and
// the names of the parameters and results:
//
//	native "wgsl" "x y" "result" "return max(x, y);"
package ir
