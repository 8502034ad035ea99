package output

func perl() language {
	return language{
		runtime: []sign{
			{"Can't locate", `^Can't locate (?:(\S+) in @INC|object method "[^"]+" via package "([^"]+)" \(perhaps you forgot)`},
			{"Can't open perl", `^Can't open perl script "([^"]+)"`},
			{"true value", `^(\S+) did not return a true value`},
			{"Undefined subroutine", `^Undefined subroutine &(\S+) called`},
			{"ompilation", `^(?:Execution of .* aborted due to compilation errors|Compilation failed in require|BEGIN failed--compilation aborted)`},
		},
	}
}
