"""Operations that users write themselves. A policy stores only the name of one."""
