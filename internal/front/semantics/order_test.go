package semantics

// digits packs small numbers into one, so that each can be read in a failure.
func digits(list ...int) (n int) {
	for _, d := range list {
		n = n*100 + d
	}
	return n
}

func bump(p *int) int {
	*p++
	return *p
}

//shoal:func
func callsComeFirst(n int) int {
	s := []int{1, 2}
	store := func() int { s[0] += 10; return 2 }
	s[0] += store()
	x := n
	sum := x + bump(&x) + x
	pair := [2]int{x, bump(&x)}
	a, b := x, bump(&x)
	return digits(s[0], sum, pair[0], a, b, min(x, 50)+bump(&x), digits(x, bump(&x))%97)
}

//shoal:func
func logicalsAreCalls(n int) int {
	x := n
	r := struct {
		a int
		b bool
		c int
	}{x, x > 2 && bump(&x) > 4, bump(&x)}
	if r.b {
		r.c += 50
	}
	return digits(r.a, r.c)
}

//shoal:func
func sliceBounds(n int) int {
	a := [40]int{}
	x := n
	s := a[x+1 : bump(&x)+10]
	t := a[x : bump(&x)+10]
	return digits(len(s), cap(s), len(t), cap(t))
}

//shoal:func
func tuples(n int) int {
	s, i := []int{0, 0, 0}, 0
	i, s[i] = 1, 7
	a, b := 1, 2
	for range n {
		a, b = b, a
	}
	type point struct{ x int }
	first, second := point{}, point{}
	p := &first
	p, p.x = &second, 5
	for i, s[i] = range []int{3, 4} {
	}
	s[n], a = 9, s[0]+a
	return digits(s[0], s[1], s[2], a, b, first.x, p.x)
}

//shoal:func
func rightSideFaultsFirst(n int) int {
	a, b := [2]int{}, [3]int{}
	if n%2 == 0 {
		a[n] = b[n]
	} else {
		a[n] += b[n+1]
	}
	return a[0]
}

//shoal:func
func rangeCopiesArrays(n int) (sum int) {
	a := [3]int{n, 2, 3}
	for i, v := range a {
		a[2] = 10 + i
		sum = sum*10 + v
	}
	for i, v := range &a {
		a[2] = i
		sum = sum*10 + v
	}
	var none *[2]int
	for i := range *none {
		sum += i + len(none)
	}
	return sum
}

//shoal:func
func namedResults(n int) int {
	swap := func(x int) (a, b int) {
		a, b = x, 7
		if x > 3 {
			return
		}
		return b, a
	}
	return digits(swap(n))
}
