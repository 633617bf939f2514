// Two random number generators. Each function advances a state by STEPS steps.

// A linear congruential generator, with the constants of Numerical Recipes
uint congruential(uint state) {
    for (int step = 0; step < STEPS; step++)
        state = state * 1664525 + 1013904223;
    return state;
}

// A linear-feedback shift register, with the taps of CRC-32
uint shift_register(uint state) {
    for (int step = 0; step < STEPS; step++)
        state = (state >> 1) ^ (-(state & 1) & 0xEDB88320);
    return state;
}
