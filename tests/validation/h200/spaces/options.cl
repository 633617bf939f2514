// Prices EACH options for a work-item by the formula of Black and Scholes, in the type T.
#if FAST
#define EXP native_exp
#define LOG native_log
#define OVER native_divide
#else
#define EXP exp
#define LOG log
#define OVER(a, b) ((a) / (b))
#endif

kernel void price(global const T *spot, global const T *years, global T *RESTRICT call, T rate, T spread) {
    int first = get_group_id(0) * GROUP * EACH + get_local_id(0);
    for (int k = 0; k < EACH; k++) {
        int i = first + k * GROUP;
        T s = spot[i] + (T)20, t = years[i] + (T)1, root = spread * sqrt(t), normal[2];
        T d = OVER(LOG(s * (T)0.04) + (rate + (T)0.5 * spread * spread) * t, root);
        for (int side = 0; side < 2; side++) {
            T z = OVER((T)1, (T)1 + (T)0.2316419 * fabs(d));
            T tail = z * ((T)0.3193815 + z * ((T)-0.3565638 + z * ((T)1.781478 + z * ((T)-1.821256 + z * (T)1.330274))));
            tail *= (T)0.3989423 * EXP((T)-0.5 * d * d);
            normal[side] = d > 0 ? (T)1 - tail : tail;
            d -= root;
        }
        call[i] = s * normal[0] - (T)25 * EXP(-rate * t) * normal[1];
    }
}
