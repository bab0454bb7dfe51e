package cli

type compareCommand struct{}

type reportCommand struct{}
