/* Counts the steps from each number down to 1.
   Lanes part at the branch, and leave the loop at different times. */
kernel void collatz(global int *steps)
{
    int n = get_global_id(0) + 1, count = 0;
    while (n > 1 && count < 24) {
        if (n & 1)
            n = 3 * n + 1;
        else
            n /= 2;
        count++;
    }
    steps[get_global_id(0)] = count;
}
