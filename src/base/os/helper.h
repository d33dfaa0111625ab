/* helper.h - --help for the programs that Sluice starts, and that users only come across. */
#pragma once

/* If --help is the only argument, says who starts the program, and exits. */
void helper_answer_help(int argc, char **argv, const char *started_by);
