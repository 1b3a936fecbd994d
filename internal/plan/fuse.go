package plan

import (
	"fmt"
	"slices"

	"github.com/shoal/shoal/internal/ir"
	"github.com/shoal/shoal/internal/opt"
)

// A Producer is a launch that others could do without, by computing its cells where
// they read them: it cannot fault, and each cell writes only its own elements.
type Producer struct {
	kernel *Kernel
	args   *Args
	target Target

	cells  float64
	work   float64 // for a cell
	size   int     // in instructions
	loads  float64 // of arguments, by a cell
	reuses bool    // it loads in a loop, so its speed depends on the shape of its tiles
	rank   int     // 1 if a cell's index will do for its coordinates
}

const (
	// A byte of memory traffic takes about as long as this many instructions.
	byteWork = 10
	// So does a launch, on a CPU and on a GPU.
	cpuLaunchWork, gpuLaunchWork = 2e4, 2e6
	// A cell's coordinates cost this much to find from its index.
	unravelWork = 8

	maxFusedElement = 64 // bytes, so that its scalars stay in registers
	maxFusedSize    = 8000
	maxFusedParams  = 256 // so a chain is fused in short runs, since each link copies the run so far
	maxFusions      = 256 // remembered by a kernel
)

// Producer returns nil unless the launch is one.
func (k *Kernel) Producer(args *Args, target Target) *Producer {
	if k.Group != [3]int{} || k.Prints {
		return nil
	}
	proof, written := k.access(args), false
	p := &Producer{kernel: k, args: args, target: target, cells: cellsOf(args), work: proof.work, size: len(k.apart.order), rank: rankOf(args.Grid)}
	longest := int64(0)
	for i, m := range k.Mems {
		if m.Written && (m.Read || m.Elem.Size > maxFusedElement || m.Kind != opt.Destination && (proof.strays[i] || !k.Overwrites(args, i))) {
			return nil
		}
		if written = written || m.Written; m.Read || m.Written {
			longest = max(longest, m.Elem.Size)
		}
		loads := proof.loads(k.apart, i)
		p.loads, p.reuses = p.loads+loads.count, p.reuses || loads.inLoop
	}
	var private int64
	for _, m := range k.IR().Mems() {
		if m.Space == ir.SpacePrivate {
			private += m.Size
		}
	}
	if p.size += int(private); !written || k.apart.Fails(proof.facts) {
		return nil
	}
	// Where each index is the cell's own, it is linear in them with the same factors as a
	// cell's index is, unless an axis is so short that it could pick a part of an element.
	narrow := slices.ContainsFunc(args.Grid[:p.rank], func(n int64) bool { return n <= longest })
	if p.rank > 1 && !narrow && k.apart.OnlyIndexes(func(i int) bool { return !proof.strays[i] || k.Mems[i].Kind == opt.Destination }) {
		p.rank = 1
	}
	return p
}

func cellsOf(args *Args) float64 { return float64(opt.Box{Hi: args.Grid}.Cells()) }

func rankOf(grid [3]int64) int {
	rank := 3
	for rank > 1 && grid[rank-1] == 1 {
		rank--
	}
	return rank
}

// A Feed says that a consumer's memory is a producer's, from some element on.
type Feed struct {
	opt.Feed
	First int64
}

// A Fusion is a way for one launch to do a producer's work.
type Fusion struct {
	Work float64 // of the producer's that it takes on

	producer *Producer
	consumer *Kernel
	args     *Args
	how      opt.Fusion
	firsts   []uint64
}

// Into returns how a launch of k could take p in, or nil if it cannot or would be slowed.
func (p *Producer) Into(k *Kernel, args *Args, feeds []Feed) *Fusion {
	if k.opaque() {
		return nil
	}
	f := &Fusion{producer: p, consumer: k, args: args, how: opt.Fusion{Reach: opt.SameIndex, ConsumerRank: rankOf(args.Grid), ProducerRank: p.rank}}
	proof, cells := k.access(args), cellsOf(args)
	var all loads
	for _, feed := range feeds {
		m := k.Mems[feed.Consumer]
		if m.Written || m.Elem != p.kernel.Mems[feed.Producer].Elem || !k.apart.ReadsFields(feed.Consumer) {
			return nil
		}
		// A Lane kernel's spare lanes have no cell of the producer's.
		if proof.strays[feed.Consumer] || feed.First != 0 || cells > p.cells || k.Group != [3]int{} {
			f.how.Reach = opt.AnyCell
		}
		loads := proof.loads(k.apart, feed.Consumer)
		all.count, all.sites, all.gathers = all.count+loads.count, all.sites+loads.sites, all.gathers || loads.gathers
		f.how.Feeds, f.firsts = append(f.how.Feeds, feed.Feed), append(f.firsts, uint64(feed.First))
	}
	if f.how.Reach != opt.AnyCell {
		if all = (loads{count: 1, sites: 1}); args.Grid == p.args.Grid {
			f.how.Reach = opt.SameCell
		}
	}
	work := p.work
	if f.how.Reach != opt.SameCell {
		work += unravelWork * float64(p.rank-1)
	}
	f.Work = cells * all.count * work

	// A grid of one dimension can be cut into the producer's rows again.
	keepsRows := p.rank == 1 || f.how.Reach == opt.SameCell || f.how.Reach == opt.SameIndex && f.how.ConsumerRank == 1 && p.rank == 2
	busy := float64(p.target.Units * max(p.target.Lanes, 1))
	if p.target.Lanes == 0 {
		busy *= 256
	}
	params := k.apart.NumParams() + p.kernel.apart.NumParams() - 2*ir.ParamArgs + 3 + len(feeds)
	switch {
	case p.reuses && (f.how.Reach == opt.AnyCell || !keepsRows || len(proof.turns) > 0): // its tiles would be lost
	case !keepsRows && all.count*cells > 2*p.cells: // neighbours would share no loads
	case all.gathers && p.loads > 1: // each scattered load would become several
	case cells < min(p.cells, busy) && f.Work > p.launchWork(): // too few threads would do the work
	case len(k.apart.order)+all.sites*p.size > maxFusedSize, params > min(maxFusedParams, p.target.MaxParams-opt.ReservedParams):
	default:
		return f
	}
	return nil
}

func (p *Producer) launchWork() float64 {
	if p.target.Lanes > 0 {
		return cpuLaunchWork
	}
	return gpuLaunchWork
}

// Worth returns the most work that consumers may take on, and still gain by p's going.
func (p *Producer) Worth() float64 {
	var bytes int64
	for _, m := range p.kernel.Mems {
		if m.Written {
			bytes += 2 * m.Elem.Size // stored, and loaded again
		}
	}
	// Counts of loads are rough: a loop's last turn may do nothing.
	return p.cells*(1.1*p.work+byteWork*float64(bytes)) + p.launchWork()
}

// Launch returns the fused kernel and its arguments, whose Mems are the consumer's and
// then the producer's. They are listed as apart, and the caller must say which are not.
func (f *Fusion) Launch() (*Kernel, Args, error) {
	p := f.producer
	args := Args{Grid: f.args.Grid, Mems: slices.Concat(f.args.Mems, p.args.Mems),
		Scalars: slices.Concat(f.args.Scalars, p.args.Scalars, []uint64{uint64(p.args.Grid[0]), uint64(p.args.Grid[1]), uint64(p.args.Grid[2])}, f.firsts)}
	for i := range args.Mems {
		args.Mems[i].Alias = i
	}

	// The newer kernel remembers it, so that those which a service compiles take their
	// fusions with them, and do not leave them with a library's.
	k, key := f.consumer, fmt.Sprint(f.consumer.ID, p.kernel.ID, f.how)
	if p.kernel.ID > k.ID {
		k = p.kernel
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fusions[key] == nil {
		consumer, producer, how := f.consumer.apart.Program, p.kernel.apart.Program, f.how
		fused, err := newKernel(f.consumer.Name, func(same []int) (*opt.Program, error) { return opt.Fuse(consumer, producer, how, same), nil })
		if err != nil {
			return nil, args, err
		}
		if len(k.fusions) == maxFusions {
			clear(k.fusions)
		}
		k.fusions[key] = fused
	}
	return k.fusions[key], args, nil
}

// loads describes how a cell reads one memory.
type loads struct {
	count   float64 // of elements, roughly
	sites   int
	inLoop  bool
	gathers bool // an index comes from memory
}

func (p *proof) loads(b *base, memory int) (all loads) {
	var indexes []*ir.Value
	var count func(r *ir.Region, looping bool) float64
	count = func(r *ir.Region, looping bool) (total float64) {
		type element struct {
			index *ir.Value
			at    int64
		}
		seen := map[element]bool{}
		for _, in := range r.Instrs {
			if in.Op == ir.OpLoad && b.MemoryIndex(in.Args[0].Def.Mem) == memory {
				// The fields of one element count once.
				if e := (element{in.Args[1], floorDiv(in.Int*in.Result().Type.Size, b.Memories[memory].Elem.Size)}); !seen[e] {
					seen[e], total, all.sites = true, total+1, all.sites+1
					indexes, all.inLoop = append(indexes, e.index), all.inLoop || looping
				}
			}
			var most float64
			for arm, sub := range in.Regions {
				if in.Op != ir.OpIf || p.facts[b.order[in]] != verdict(arm == 1, true) {
					most = max(most, count(sub, looping || in.Op.IsLoop()))
				}
			}
			if in.Op.IsLoop() {
				most *= p.turns[in]
			}
			total += most
		}
		return total
	}
	if all.count = count(b.Func.Body, false); all.sites == 0 {
		return all
	}
	inIndex := opt.Dependencies(b.Func, indexes)
	for in := range b.Func.Body.All() {
		all.gathers = all.gathers || in.Op == ir.OpLoad && inIndex[in.Result().ID]
	}
	return all
}
