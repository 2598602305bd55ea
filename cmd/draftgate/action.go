package main

type actionCommands struct{}
