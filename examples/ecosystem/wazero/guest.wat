;; guest.wasm is this module, assembled by wat2wasm.
(module
  (import "shoal" "smooth" (func $smooth (param $at i32) (param $count i32) (result i32)))
  (memory (export "memory") 1)

  ;; run stores the squares of 0 to count-1 as f32s, has the host smooth them, and
  ;; returns the host's status.
  (func (export "run") (param $at i32) (param $count i32) (result i32)
    (local $i i32)
    (block $done
      (loop $next
        (br_if $done (i32.ge_u (local.get $i) (local.get $count)))
        (f32.store
          (i32.add (local.get $at) (i32.shl (local.get $i) (i32.const 2)))
          (f32.convert_i32_u (i32.mul (local.get $i) (local.get $i))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $next)))
    (call $smooth (local.get $at) (local.get $count))))
