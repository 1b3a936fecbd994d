// Package vet finds uses of Shoal that compile but are almost surely wrong.
package vet

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/shoal/shoal/internal/front"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// Check reports the mistakes in files, which need not be free of type errors.
func Check(files []*ast.File, info *types.Info, report func(analysis.Diagnostic)) {
	for _, file := range files {
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.FuncDecl:
				if isKernel(n) && n.Body != nil {
					checkRaces(n, info, report)
				}
			case *ast.CallExpr:
				if grid := emptyGrid(n, info); grid != nil {
					report(analysis.Diagnostic{Pos: grid.Pos(), End: grid.End(), Category: "unused",
						Message: "this grid has no cells, since the sizes that it leaves out are 0; use shoal.Grid"})
				}
			case *ast.ExprStmt:
				if call, ok := ast.Unparen(n.X).(*ast.CallExpr); ok {
					if problem := dropped(call, info); problem != "" {
						report(analysis.Diagnostic{Pos: call.Pos(), End: call.End(), Category: "unused", Message: problem})
					}
				}
			}
		}
	}
}

func isKernel(fn *ast.FuncDecl) bool {
	return fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//shoal:kernel") })
}

// dropped says what is wrong with ignoring the result of call, if anything is.
func dropped(call *ast.CallExpr, info *types.Info) string {
	fn, ok := typeutil.Callee(info, call).(*types.Func)
	if !ok {
		return ""
	}
	if shoalType(info.TypeOf(call)) == "Call" {
		return "the result of " + fn.Name() + " is not used, so nothing runs; pass it to Run or Launch"
	}
	switch shoalMethod(fn) {
	case "Device.Run", "Queue.Run", "Pipeline.Run", "Device.Wait", "Queue.Wait", "Event.Wait":
		return "the error of " + fn.Name() + " is not checked, so a fault would go unnoticed; check it, or assign it to _"
	case "View2D.Sub", "View2D.Transpose", "View3D.Sub", "View3D.Permute", "View3D.Plane":
		return "the result of " + fn.Name() + " is not used; it returns a new view, and leaves the old one as it is"
	}
	return ""
}

// emptyGrid returns a literal such as Dim{X: n} that call launches over, if there is one.
func emptyGrid(call *ast.CallExpr, info *types.Info) ast.Expr {
	fn, ok := typeutil.Callee(info, call).(*types.Func)
	if !ok || fn.Pkg() == nil || fn.Pkg().Path() != front.ShoalPath || fn.Name() != "Run" && fn.Name() != "Launch" {
		return nil
	}
	for _, arg := range call.Args {
		if grid, ok := arg.(*ast.CompositeLit); ok && shoalType(info.TypeOf(grid)) == "Dim" && len(grid.Elts) > 0 && len(grid.Elts) < 3 {
			return grid
		}
	}
	return nil
}

// shoalMethod returns "Type.Method" if fn is a method of one of Shoal's own types.
func shoalMethod(fn *types.Func) string {
	receiver := fn.Signature().Recv()
	if receiver == nil {
		return ""
	}
	t := receiver.Type()
	if p, ok := t.(*types.Pointer); ok {
		t = p.Elem()
	}
	return shoalType(t) + "." + fn.Name()
}

// shoalType returns the name of t if package shoal declares it.
func shoalType(t types.Type) string {
	if n, ok := types.Unalias(t).(*types.Named); ok && n.Obj().Pkg() != nil && n.Obj().Pkg().Path() == front.ShoalPath {
		return n.Obj().Name()
	}
	return ""
}
