package main

type eraseCommands struct{}
